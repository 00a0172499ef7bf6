"""Instances taken from a collection of files, whole or in part."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance, ReadOptions
from tspsel.formats.files import as_text, errors_in
from tspsel.formats.folders import Member, members
from tspsel.formats.results import parse_optima
from tspsel.formats.tours import parse_tour
from tspsel.generators.contract import Generated, Generator, Order, Sizes
from tspsel.problems import Tsp
from tspsel.wording import option

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tsplib(Generator):
    """The instances of a folder or archive with their optima, or if a size is given, regions cut from them."""

    takes_path: ClassVar[bool] = True

    def generate(self, order: Order) -> Iterator[Generated]:
        assert order.path
        parents = _read_collection(order.path)
        if order.sizes:
            yield from self._regions([parent.instance for parent in parents], order, order.sizes)
        else:
            chosen = self.rng(order, 0).permutation(len(parents))[: order.count]
            yield from (parents[index] for index in sorted(chosen))

    def _regions(self, instances: list[Instance], order: Order, sizes: Sizes) -> Iterator[Generated]:
        parents = [instance for instance in instances if isinstance(instance.problem, Tsp)]
        largest = max((parent.tsp.size for parent in parents), default=0)
        if largest <= sizes.smallest:
            advice = f"Lower {option('size')}."
            raise TspselError(f"no TSP in {order.path} has more than {sizes.smallest:,} cities. {advice}")
        for index in range(order.count or 100):
            rng = self.rng(order, index)
            size = Sizes(sizes.smallest, min(sizes.largest, largest - 1)).draw(rng)
            larger = [parent for parent in parents if parent.tsp.size > size]
            parent = larger[rng.integers(len(larger))]
            cities = np.arange(parent.tsp.size)
            # Take the cities nearest to a random one, since a random sample would thin out the local structure.
            distances = parent.tsp.distances(np.full(1, rng.choice(cities)), cities)
            region = np.sort(np.argsort(distances, kind="stable")[:size])
            name = f"{parent.name}-n{size}-s{order.seed}-{index:04}"
            yield Generated(Instance(parent.tsp.subset(region), name), family=parent.tsp.digest)


def _read_collection(path: Path) -> list[Generated]:
    instances: dict[Path, list[Instance]] = {}
    optimum_files: dict[Path, str] = {}
    for member in members(path):
        if re.search(r"(?i)\.opt(\.tour)?$|^(optima\.csv|solutions(\.txt)?)$", member.name):
            with errors_in(member.path):
                optimum_files[member.path.with_name(member.name.lower())] = as_text(member.read())
        elif member.may_be_instance:
            instances[member.path.with_name(member.name)] = _readable(member, path)
    listed = {(file.parent, name): cost for file, text in optimum_files.items() for name, cost in _listed(file, text)}
    found: list[Generated] = []
    for file, inside in sorted(instances.items()):
        optimum = _optimum(file, inside[0], listed, optimum_files) if len(inside) == 1 else None
        found += (Generated(instance, instance.problem.digest, optimum) for instance in inside)
    if not found:
        raise TspselError(f"{path} holds no instances that can be read. Give a folder or archive of TSPLIB files.")
    return found


def _readable(member: Member, root: Path) -> list[Instance]:
    name = Path(member.name) if member.named else member.path.relative_to(root).with_name(member.name)
    try:
        return [
            replace(instance, table=None)
            for instance in member.instances(name.with_suffix("").as_posix(), ReadOptions())
        ]
    except TspselError as error:
        if member.named:
            raise
        log.warning("skipped %s", error)  # TSPLIB itself has other kinds of problem, and a TSP with fixed edges.
        return []


def _listed(file: Path, text: str) -> list[tuple[str, float]]:
    if file.name == "optima.csv":
        with errors_in(file):
            return [
                (fact.instance.lower(), float(fact.value)) for fact in parse_optima(text) if fact.topic == "optimum"
            ]
    lines = re.findall(r"(?m)^\s*(\S+)\s*:\s*(\d+)\s*(?:\(.*\))?\s*$", text) if file.stem == "solutions" else []
    return [(name.lower(), float(optimum)) for name, optimum in lines]


def _optimum(
    file: Path, instance: Instance, listed: dict[tuple[Path, str], float], optimum_files: dict[Path, str]
) -> float | None:
    """Looks for the optimum in a list in the instance's folder, in NAME.opt, or as the cost of NAME.opt.tour."""
    for name in (file.name.lower(), file.stem.lower()):
        number, tour = file.with_name(f"{name}.opt"), file.with_name(f"{name}.opt.tour")
        if (file.parent, name) in listed:
            return listed[file.parent, name]
        if re.fullmatch(r"\s*\d+(\.\d+)?\s*", optimum_files.get(number, "")):
            return float(optimum_files[number])
    if tour in optimum_files and isinstance(instance.problem, Tsp):
        with errors_in(tour):
            return instance.problem.cost(parse_tour(optimum_files[tour], instance))
    return None
