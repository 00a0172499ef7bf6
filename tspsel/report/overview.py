"""Collects everything that a report says about a study."""

from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from tspsel.errors import TspselError
from tspsel.evaluation.config import TrainConfig
from tspsel.formats import Instance
from tspsel.formats.feature_tables import COST_COLUMNS
from tspsel.models import Model, forests
from tspsel.models.hybrid import Hybrid
from tspsel.portfolio.simulation import excess_alone
from tspsel.problems import example_problem
from tspsel.report.selectors import Selectors
from tspsel.scenario import Scenario
from tspsel.scenario.scenario import sampled_rows
from tspsel.selection.model_files import ModelStore
from tspsel.wording import option
from tspsel.workspace import InstanceRecord, Workspace
from tspsel.workspace.encoding import build_inputs
from tspsel.workspace.frames import imported_features
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

_MOST_SHOWN, _MOST_CURVES, _SAMPLES = 3000, 300, 8


class Sample(NamedTuple):
    instance: Instance
    tour: np.ndarray | None
    winner: str | None


@dataclass
class Overview:
    """A field that the workspace has nothing for is None or empty."""

    records: list[InstanceRecord]
    sets: dict[int, tuple[str, ...]]
    """The sets that hold each record, by its id."""
    whole: Scenario | None = None
    shown: Scenario | None = None
    """The part of `whole` that the figures draw."""
    why_no_results: str = ""
    curves: tuple[np.ndarray, np.ndarray] | None = None
    """Some times in seconds, and each solver's mean excess at those times."""
    selectors: Selectors | None = None
    why_not_validated: str = ""
    stored_selectors: list[dict[str, Any]] = field(default_factory=list)
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A missing value is NaN."""
    described: list[InstanceRecord] = field(default_factory=list)
    """The instance of each row of `features`."""
    described_by: tuple[str, str] | None = None
    """The model and the kind of problem that the features are those of. None if they are the user's own."""
    winners: np.ndarray | None = None
    """For each row of `features`, the position of its winner among the solvers, or -1 in a tie."""
    samples: list[Sample] = field(default_factory=list)


def collect_overview(
    workspace: Workspace, query: Query, models: list[Model], config: TrainConfig, curve_points: int | None
) -> Overview:
    found = Overview(workspace.records(*query.sets), workspace.sets_of(*query.sets))
    try:
        found.whole = load_scenario(workspace, query)
        found.why_no_results = f"no instance has a result for every solver. Narrow {option('solvers')}."
    except TspselError as error:
        if query.solvers or query.source:
            raise
        found.why_no_results = str(error)
    shown = found.shown = found.whole.sample(_MOST_SHOWN) if found.whole else None
    by_digest = {record.digest: record for record in found.records}
    records = [by_digest[digest] for digest in shown.digests] if shown else _some(found.records, _MOST_SHOWN)
    describer, taken = _describe(found, workspace, records, query.sets, config.jobs)
    found.samples = _samples(workspace, records, shown)
    if shown:
        found.winners, found.curves = shown.sole_winners[taken], _curves(shown.sample(_MOST_CURVES))
        try:
            found.selectors = Selectors.of(workspace, shown, models or [describer], config, curve_points)
        except TspselError as error:
            found.why_not_validated = str(error)
    stored = (
        trained for trained in ModelStore(workspace.folder).newest_first() if trained.card.task == query.task.name
    )
    found.stored_selectors = [trained.card.held_out | {"model": trained.name} for trained in stored]
    return found


def _some(records: list[InstanceRecord], most: int) -> list[InstanceRecord]:
    return [records[row] for row in sampled_rows(len(records), most)]


def _describe(
    found: Overview, workspace: Workspace, records: list[InstanceRecord], sets: tuple[str, ...], jobs: int
) -> tuple[Model, np.ndarray]:
    """Fills in the features: the user's own if most instances have them or no files, and otherwise ours.

    It returns the model that learns from those features, and a mask of the records that have them.
    """
    imported = imported_features(workspace, records, sets).drop(columns=list(COST_COLUMNS))
    taken = np.array([record.has_content for record in records])
    if 2 * len(imported) > len(records) or not taken.any():
        model, taken = Model.load("tabular"), np.array([record.digest in imported.index for record in records])
        found.features = imported.reset_index(drop=True)
    else:
        model, kind = _describing_model({record.kind for record in compress(records, taken)})
        taken[taken], examples = build_inputs(
            workspace, model, [each.digest for each in compress(records, taken)], jobs
        )
        names, found.described_by = model.feature_names(kind), (model.name, kind)
        found.features = pd.DataFrame(forests.tabulate(examples, len(names))[0], columns=names)
    found.described = list(compress(records, taken))
    return model, taken


def _describing_model(kinds: set[str]) -> tuple[Hybrid, str]:
    """The quickest model that has features for one of these kinds of problem, and that kind."""
    models = (cast(Hybrid, Model.load(name)) for name in ("glance", "hybrid"))
    return next((model, kind) for model in models for kind in sorted(kinds) if not model.refusal(example_problem(kind)))


def _curves(scenario: Scenario) -> tuple[np.ndarray, np.ndarray] | None:
    if not scenario.runs.traces:
        return None
    seconds = np.geomspace(1e-3, max(scenario.limits.max(), 1e-2), 60)
    return seconds, excess_alone(scenario.runs, seconds).mean(axis=0)


def _samples(workspace: Workspace, records: list[InstanceRecord], scenario: Scenario | None) -> list[Sample]:
    """Takes each solver's clearest wins in turn, among the instances that have coordinates to draw."""
    rows = [row for row, record in enumerate(records) if record.has_coordinates]
    if scenario is None:
        return [_sample(workspace, record, None) for record in _some([records[row] for row in rows], _SAMPLES)]
    winners = scenario.winners.argmax(axis=1)
    if scenario.runs.unit:
        ordered = np.sort(np.maximum(scenario.costs, 1e-4), axis=1)
        rows.sort(key=lambda row: ordered[row, 0] / ordered[row, :2][-1])
    turns = {row: turn for column in set(winners) for turn, row in enumerate(r for r in rows if winners[r] == column)}
    chosen = sorted(rows, key=turns.__getitem__)[:_SAMPLES]
    return [_sample(workspace, records[row], scenario.solvers[winners[row]]) for row in chosen]


def _sample(workspace: Workspace, record: InstanceRecord, winner: str | None) -> Sample:
    tour = workspace.best_solution(record)
    is_tour = tour is not None and sorted(tour.tolist()) == list(range(record.size))  # An imported one may be anything.
    return Sample(workspace.instance(record.digest, record.name), tour if is_tour else None, winner)
