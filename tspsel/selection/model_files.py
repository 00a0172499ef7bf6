"""Trained models as files. The weights are arrays, and everything else is JSON."""

import dataclasses
import itertools
import logging
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tspsel.arguments import PathLike
from tspsel.errors import TspselError, unknown
from tspsel.formats.arrays import has_header, read_arrays, write_arrays
from tspsel.formats.files import FormatError, errors_in, locked
from tspsel.models import Arrays
from tspsel.wording import command, option

log = logging.getLogger(__name__)
FORMAT = 4
SHIPPED = Path(__file__).parents[1] / "shipped"
_SUFFIX = ".npz"
_PARTS = ("planner", "training")
"""The arrays of a file that are not weights have one of these before their names."""


@dataclass(frozen=True)
class ModelCard:
    """What a model is, what it learned from, and how it did on instances that it never saw."""

    model: str
    """The plugin, with all of its parameters."""
    version: str
    task: str
    kinds: list[str]
    solvers: list[str]
    solver_versions: dict[str, str]
    unit: str
    """What its scores estimate: `seconds`, `effort`, `cost`, or for a model of labels, `error`."""
    cost_by_winner: list[list[float]]
    """For selection from runs, each solver's mean cost, in a row for each winner."""
    instances: int
    smallest: int
    largest: int
    held_out: dict[str, Any]
    beats_baseline: bool
    created: str
    # Format 1 lacks the rest, and means these defaults.
    penalties: list[list[float]] = dataclasses.field(default_factory=list)
    """What a timeout adds to each solver's cost, as a power law in the size. Empty if no run timed out."""
    hard_above: float | None = None
    """For hardness learned from runs, the best solver's cost that divides easy from hard."""
    machine: str = ""
    """The machine that made the runs, if it is known and there was only one."""
    pace: float | None = None
    """That machine's `benchmark_seconds`, by which times are scaled on another machine."""
    calibration: dict[str, Any] | None = None
    """The baseline, and how much the model counts beside it. Formats 1 and 2 have none."""
    features: list[str] = dataclasses.field(default_factory=list)
    """The imported features that it learned from."""
    provenance: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Its data, seed, epochs, options and versions. It is empty before format 4."""


@dataclass(frozen=True)
class TrainedModel:
    path: Path
    card: ModelCard
    weights: Arrays
    planner: Arrays
    training: Arrays = dataclasses.field(default_factory=dict)
    """What `remember_training` keeps of the training instances. No model sees it. It is empty before format 4."""

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(_SUFFIX)


def load_model(path: Path) -> TrainedModel:
    with errors_in(path):
        arrays, header = read_arrays(path)
        parts = [
            {name.partition("/")[2]: arrays.pop(name) for name in list(arrays) if name.startswith(f"{part}/")}
            for part in _PARTS
        ]
        try:
            if header["format"] > FORMAT:
                raise FormatError(
                    f"it has format {header['format']}, but this tspsel reads up to {FORMAT}. Upgrade tspsel."
                )
            if header["format"] < 3:
                header |= _rescored(header)
            names = header.keys() & {field.name for field in dataclasses.fields(ModelCard)}
            return TrainedModel(path, ModelCard(**{name: header[name] for name in names}), arrays, *parts)
        except (KeyError, TypeError):
            raise FormatError(f"this is not a tspsel model. Give a file that {command('train')} wrote.") from None


def _rescored(header: dict[str, Any]) -> dict[str, Any]:
    """Gives older held-out scores today's names, and holds a plan against the best plan without a model."""
    scores = dict(header["held_out"])
    if "sbs_accuracy" in scores and (header["task"] == "hardness" or header["unit"] == "error"):
        scores["majority_accuracy"] = scores["sbs_accuracy"]
    elif header["task"] == "select":
        if header["format"] == 1:  # Its plan is to run the pick alone.
            scores |= {f"{who}_par10": scores[f"{who}_cost"] for who in ("pick", "sbs", "vbs")}
            scores |= {"par10": scores["pick_cost"], "fixed_par10": scores["sbs_cost"]}
        return {"held_out": scores, "beats_baseline": scores["par10"] < scores["fixed_par10"] * (1 - 1e-9)}
    return {"held_out": scores}


def save_model(trained: TrainedModel) -> None:
    arrays = trained.weights | {
        f"{part}/{name}": array for part in _PARTS for name, array in getattr(trained, part).items()
    }
    write_arrays(trained.path, arrays, {"format": FORMAT, **dataclasses.asdict(trained.card)})


@cache
def shipped_models(task: str) -> list[TrainedModel]:
    return list(map(load_model, SHIPPED.glob(f"shipped-{task}{_SUFFIX}")))


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.+= -]{0,99}", name):
        raise TspselError(f"{option('name')} {name!r} is not a plain file name. Use letters, digits, '-', '_' and '.'.")


class ModelStore:
    """The models of a workspace."""

    def __init__(self, workspace: Path) -> None:
        self.folder = workspace / "models"

    def path(self, name: str) -> Path:
        return self.folder / f"{name}{_SUFFIX}"

    def names(self) -> list[str]:
        return sorted(path.name.removesuffix(_SUFFIX) for path in self.folder.glob(f"*{_SUFFIX}"))

    def store(self, name: str, card: ModelCard, weights: Arrays, *parts: Arrays) -> TrainedModel:
        """An earlier model of this name gets a numbered name. It stays in place until the new file is whole."""
        check_name(name)
        path, staged = self.path(name), self.folder / ".staged"
        with locked(self.folder / ".lock"):
            save_model(TrainedModel(staged, card, weights, *parts))
            if path.exists():
                earlier = next(spare for n in itertools.count(1) if not self.path(spare := f"{name}.{n}").exists())
                path.rename(self.path(earlier))
                log.warning("the earlier model %s is kept as %s.", name, earlier)
            staged.rename(path)
        return TrainedModel(path, card, weights, *parts)

    def find(self, name_or_path: PathLike) -> TrainedModel:
        """A stored model by its name, a shipped one, or a file. A name may have the ending of its file."""
        path, text = Path(name_or_path), str(name_or_path)
        for name in (text, *([] if path.is_file() else [text.removesuffix(_SUFFIX)])):
            if name in self.names():
                return load_model(self.path(name))
            if name in (shipped.stem for shipped in SHIPPED.glob(f"*{_SUFFIX}")):
                return load_model(SHIPPED / f"{name}{_SUFFIX}")
        if path.is_file() or path.suffix == _SUFFIX or len(path.parts) > 1:
            return load_model(path)
        raise TspselError(f"{unknown('trained model', str(name_or_path), self.names())} {command('train')} makes one.")

    def may_hold(self, name: str) -> bool:
        """Whether `find` takes this for a model's name or path."""
        return name in self.names() or name.endswith(_SUFFIX) or (SHIPPED / f"{name}{_SUFFIX}").is_file()

    def is_model(self, path: Path) -> bool:
        """Tells a model's name or file from an instance's file, which may end in `.npz` too."""
        return has_header(path) if path.exists() else self.may_hold(str(path).removesuffix(_SUFFIX))

    def newest_first(self) -> list[TrainedModel]:
        models = []
        for name in self.names():
            try:
                models.append(load_model(self.path(name)))
            except TspselError as error:
                log.warning("passing over %s", error)
        return sorted(models, key=lambda model: model.card.created, reverse=True)
