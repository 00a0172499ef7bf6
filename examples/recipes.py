"""Seeded sets of instances with their optima, for the scripts beside this file.

Finding the optima takes far longer than anything else, so `optima/` keeps them, in the order generated.
"""

import hashlib
import textwrap
from pathlib import Path
from typing import NamedTuple

from tspsel.generators import Generator, Order, Sizes
from tspsel.solvers import Solver
from tspsel.study.labelling import Campaign, label
from tspsel.study.optima import optima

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
        entries = [entry for entry in workspace.entries(set_name) if entry.id in missing]
        if label(workspace, entries, Campaign([Solver.load(batch.solver)], 0, batch.time_limit), jobs).interrupted:
            raise KeyboardInterrupt
        table = optima(workspace, set_name)
        found = dict(zip((entry.id for entry in table.entries), table.costs[:, 0], strict=True))
        path.write_text(f"{mark}\n{textwrap.fill(' '.join(f'{found[key]:.0f}' for key in keys), 120)}\n")
