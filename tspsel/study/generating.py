"""Puts generated instances in a workspace."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tspsel.errors import TspselError
from tspsel.formats.writing import write_instance
from tspsel.generators import Generated, Generator, Order, Sizes
from tspsel.running import Executor, executor_for
from tspsel.study.arena import Contest, SolverArena
from tspsel.study.names import file_name
from tspsel.study.progress import progress
from tspsel.workspace import Workspace

DEFAULT_KINDS = ("clustered", "grid:fill=0.9:jitter=0.03", "mutated", "grid:dimensions=3:fill=0.95:jitter=0.05")
"""`eax` is quicker on the first and third, and `lkh` on the lattices, whose many nearly optimal tours slow `eax`."""
_DEFAULT_COUNT = 64
_DEFAULT_SIZES = Sizes(300, 500)
"""Smaller instances are mostly won by `eax`, and larger ones take too long to label."""


@dataclass
class Harvest:
    made: int = 0
    added: int = 0
    """Those that are new to the set."""
    ratios: dict[str, float] = field(default_factory=dict)


def check_order(generator: Generator | None, order: Order, contest: Contest, scheduler: str | None) -> None:
    name = generator.name if generator else "the default mix"
    if bool(order.path) != bool(generator and generator.takes_path):
        raise TspselError(
            f"{name} takes no path." if order.path else f"give the files, as in `tspsel generate {name} PATH`."
        )
    if generator and generator.takes_arena:
        if contest.easy == contest.hard:
            raise TspselError(f"{name} needs a solver for --easy, for --hard, or a different one for each.")
    elif contest != Contest(None, None) or scheduler:
        raise TspselError(f"--easy, --hard, --measure, --time-limit and --scheduler are for `evolved`, not for {name}.")


def generate(
    workspace: Workspace,
    generator: Generator | None,
    order: Order,
    contest: Contest,
    set_name: str,
    out: Path | None,
    jobs: int,
    scheduler: str | None = None,
) -> Harvest:
    harvest = Harvest()
    if generator and generator.takes_arena:
        made = iter(_breed(workspace, generator, order, contest, executor_for(jobs, scheduler)))
    else:
        made = generator.generate(order) if generator else _varied(order)
    with workspace.writing_much(), workspace.transaction():
        for instance, family, optimum, ratio in progress("generating", made, total=order.count, unit=" instances"):
            key, new = workspace.add(set_name, instance, family)
            if optimum is not None:
                workspace.set_optimum(key, optimum)
            if ratio is not None:
                harvest.ratios[instance.name] = ratio
            if out:
                write_instance(out / file_name(instance.name, instance.problem.kind), instance)
            harvest.made, harvest.added = harvest.made + 1, harvest.added + new
    return harvest


def _varied(order: Order) -> Iterator[Generated]:
    """A mix on which a selector has something to learn, and that is labelled in about two minutes."""
    count = order.count or _DEFAULT_COUNT
    for place, kind in enumerate(DEFAULT_KINDS):
        if share := len(range(place, count, len(DEFAULT_KINDS))):
            yield from Generator.load(kind).generate(replace(order, count=share, sizes=order.sizes or _DEFAULT_SIZES))


def _breed(
    workspace: Workspace, generator: Generator, order: Order, contest: Contest, executor: Executor
) -> list[Generated]:
    layout = "{desc}: {percentage:.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with executor, workspace.measuring(), progress("evolving", total=1, bar_format=layout) as bar:
        arena = SolverArena(contest, executor, bar, workspace.folder / "checkpoints", generator.name, order)
        return list(generator.generate(replace(order, arena=arena)))
