"""Puts generated instances in a workspace."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tspsel.errors import TspselError
from tspsel.formats.names import file_name
from tspsel.formats.writing import write_instance
from tspsel.generators import Generated, Generator, Order, Sizes
from tspsel.labelling.fitness import FitnessSpec, SolverFitness
from tspsel.progress import progress
from tspsel.running import Executor, executor_for
from tspsel.wording import option
from tspsel.workspace import Workspace

DEFAULT_KINDS = ("clustered", "grid:fill=0.9:jitter=0.03", "mutated", "grid:dimensions=3:fill=0.95:jitter=0.05")
"""`eax` is quicker on the first and the third. `lkh` wins the lattices, whose many nearly optimal tours slow `eax`."""
_DEFAULT_COUNT = 64
_DEFAULT_SIZES = Sizes(300, 500)
"""Smaller instances are mostly won by `eax`, and larger ones take too long to label."""


@dataclass
class GenerateResult:
    """What `generate` answers."""

    set: str
    added: int = 0
    duplicates: int = 0
    """The number of instances that the set already held."""
    ratios: dict[str, float] = field(default_factory=dict)
    """For `evolved`, the ratio of costs that each instance reached, measured on fresh seeds."""
    ratio: float | None = None
    """The median of those ratios."""


def generate(
    folder: Path,
    generator: Generator | None,
    order: Order,
    fitness: FitnessSpec,
    set_name: str | None,
    out: Path | None,
    jobs: int,
    scheduler: str | None,
) -> GenerateResult:
    """Without a generator, it draws the default mix."""
    _check(generator, order, fitness, scheduler)
    result = GenerateResult(set_name or (generator.name if generator else "varied"))
    with Workspace.open(folder, create=True) as workspace:
        if generator and generator.takes_arena:
            made = iter(_evolve(workspace, generator, order, fitness, executor_for(jobs, scheduler)))
        else:
            made = generator.generate(order) if generator else _default_mix(order)
        with workspace.bulk_writing(), workspace.transaction():
            for instance, group, optimum, ratio in progress("generating", made, total=order.count, unit=" instances"):
                key, new = workspace.add(result.set, instance, group)
                if optimum is not None:
                    workspace.set_optimum(key, optimum)
                if ratio is not None and math.isfinite(ratio):
                    result.ratios[instance.name] = ratio
                if out:
                    write_instance(out / file_name(instance.name, instance.problem.kind), instance)
                result.added += new
                result.duplicates += not new
    return replace(result, ratio=statistics.median(result.ratios.values())) if result.ratios else result


def _check(generator: Generator | None, order: Order, fitness: FitnessSpec, scheduler: str | None) -> None:
    name = generator.name if generator else "the default mix"
    if bool(order.path) != bool(generator and generator.takes_path):
        raise TspselError(
            f"{name} takes no path."
            if order.path
            else f"{name} needs the path of a folder or an archive as its next argument."
        )
    if generator and generator.takes_arena:
        if fitness.easy == fitness.hard:
            raise TspselError(
                f"{name} needs a solver for {option('easy')}, for {option('hard')}, or a different one for each."
            )
    elif fitness != FitnessSpec() or scheduler:
        listed = ", ".join(map(option, ("easy", "hard", "measure", "time_limit")))
        raise TspselError(f"{listed} and {option('scheduler')} are for `evolved`, not for {name}.")


def _default_mix(order: Order) -> Iterator[Generated]:
    """Instances on which a selector has something to learn, and that take about two minutes to label."""
    count = order.count or _DEFAULT_COUNT
    for place, kind in enumerate(DEFAULT_KINDS):
        if share := len(range(place, count, len(DEFAULT_KINDS))):
            yield from Generator.load(kind).generate(replace(order, count=share, sizes=order.sizes or _DEFAULT_SIZES))


def _evolve(
    workspace: Workspace, generator: Generator, order: Order, fitness: FitnessSpec, executor: Executor
) -> list[Generated]:
    layout = "{desc}: {percentage:.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with executor, workspace.measuring(), progress("evolving", total=1, bar_format=layout) as bar:
        evaluator = SolverFitness(fitness, executor, bar, workspace.folder / "checkpoints", generator.name, order)
        return list(generator.generate(replace(order, arena=evaluator)))
