"""Seeded sets of instances with their optima, for the scripts beside this file.

Finding the optima takes far longer than anything else, so `optima/` keeps them, in the order generated.
"""

import hashlib
import textwrap
from pathlib import Path
from typing import NamedTuple

from tspsel.generators import Generator, Order, Sizes
from tspsel.labelling.config import LabelConfig
from tspsel.labelling.labelling import label
from tspsel.selection.tasks import COST
from tspsel.solvers import Solver
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

KEPT = Path(__file__).with_name("optima")


class Batch(NamedTuple):
    generator: str
    count: int
    sizes: str
    seed: int
    solver: str
    time_limit: float
    """A run that looks for the optimum gets three times this."""


def prepare(workspace, set_name, batch, jobs):
    """Adds a batch to a set, with the optima that were kept. Solvers find any others, which are then kept too."""
    order = Order(batch.count, Sizes.parse(batch.sizes), batch.seed)
    instances = [made.instance for made in Generator.load(batch.generator).generate(order)]
    path = KEPT / f"{batch.generator.replace(':', '-')}-n{batch.sizes}-s{batch.seed}.txt"
    # The first instance shows whether the generator still draws what it drew then.
    mark = hashlib.sha256(instances[0].problem.digest.encode()).hexdigest()[:16]
    stored_mark, *kept = path.read_text().split() if path.exists() else [None]
    kept = kept if stored_mark == mark else []
    with workspace.transaction():
        keys = [workspace.add(set_name, instance)[0] for instance in instances]
        for key, optimum in zip(keys, kept, strict=False):
            workspace.set_optimum(key, float(optimum))
    if len(kept) < len(keys):
        missing = set(keys[len(kept) :])
        records = [record for record in workspace.records(set_name) if record.id in missing]
        label(workspace, records, LabelConfig([Solver.load(batch.solver)], 0, batch.time_limit), jobs)
        scenario = load_scenario(workspace, Query((set_name,), task=COST))
        optima = dict(zip(scenario.digests, scenario.optima, strict=True))
        found = [f"{optima[instance.problem.digest]:.0f}" for instance in instances]
        path.write_text(f"{mark}\n{textwrap.fill(' '.join(found), 120)}\n")
