-- Workspace format 1. A change here needs a new format number and a tested migration.

CREATE TABLE instances (
    id      INTEGER PRIMARY KEY,
    digest  TEXT NOT NULL UNIQUE,
    kind    TEXT NOT NULL,
    size    INTEGER NOT NULL,
    metric  TEXT NOT NULL,
    optimum REAL  -- As given by the user.
);

-- An instance of the kind 'unknown' was imported by its name alone, and has no row here.
CREATE TABLE contents (
    instance INTEGER PRIMARY KEY REFERENCES instances ON DELETE CASCADE,
    array    BLOB NOT NULL,  -- In NumPy's .npy form.
    ids      TEXT            -- A JSON list, unless the cities are numbered from 1.
);

-- Instances that are connected through groups are related, and stay in one fold.
CREATE TABLE kinship (
    instance   INTEGER NOT NULL REFERENCES instances ON DELETE CASCADE,
    group_name TEXT NOT NULL,
    PRIMARY KEY (instance, group_name)
);

-- An instance may be in several sets, and in one set under several names.
CREATE TABLE members (
    set_name TEXT NOT NULL,
    name     TEXT NOT NULL,
    instance INTEGER NOT NULL REFERENCES instances ON DELETE CASCADE,
    PRIMARY KEY (set_name, name)
);
CREATE INDEX members_by_instance ON members (instance);

-- The topic is 'fold', 'features' (as JSON), or the task that a label is for: 'select' or 'hardness'.
CREATE TABLE annotations (
    set_name TEXT NOT NULL,
    instance INTEGER NOT NULL REFERENCES instances ON DELETE CASCADE,
    topic    TEXT NOT NULL,
    value    TEXT NOT NULL,
    PRIMARY KEY (instance, set_name, topic)
);

CREATE TABLE runs (
    id           INTEGER PRIMARY KEY,
    instance     INTEGER NOT NULL REFERENCES instances ON DELETE CASCADE,
    origin       TEXT NOT NULL,  -- 'timed' or 'reference' if tspsel made the run, anywhere; else 'given'.
    set_name     TEXT,           -- Only imported runs belong to a set.
    solver       TEXT NOT NULL,
    version      TEXT NOT NULL,
    seed         INTEGER,
    time_limit   REAL,
    target       REAL,           -- The cost at which it was to stop.
    status       TEXT NOT NULL,
    cost         REAL,
    seconds      REAL NOT NULL,  -- CPU time to the best solution.
    effort       INTEGER,        -- Effort to the best solution.
    seconds_used REAL NOT NULL,
    effort_used  INTEGER,
    bound        REAL,
    message      TEXT NOT NULL,
    machine      TEXT NOT NULL
);
CREATE INDEX runs_by_instance ON runs (instance);
CREATE UNIQUE INDEX measured_once ON runs (instance, origin, solver, version, seed, time_limit)
    WHERE set_name IS NULL;

-- Apart from the runs, so that those can be scanned quickly.
CREATE TABLE details (
    run      INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    trace    BLOB NOT NULL,  -- .npy rows of (seconds, cost, effort or NaN).
    solution BLOB            -- .npy
);
