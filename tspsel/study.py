"""A whole study from Python. Each method imports what it needs, so that a command starts quickly.

The command line takes its options, their defaults and their help from these methods and their docstrings.
"""

import inspect
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

from tspsel import arguments
from tspsel.arguments import (
    Breakdown,
    Measure,
    Names,
    PathLike,
    Source,
    TaskName,
    comma_list,
    set_names,
    with_plain_numbers,
)
from tspsel.recording import recorded, without_defaults

if TYPE_CHECKING:
    import pandas as pd

    from tspsel.evaluation.training import TrainResult
    from tspsel.labelling.generating import GenerateResult
    from tspsel.labelling.labelling import LabelResult
    from tspsel.workspace import Workspace
    from tspsel.workspace.importing import ImportResult
    from tspsel.workspace.removing import RemoveResult
    from tspsel.workspace.status import WorkspaceStatus


class Study:
    """A workspace, with a method for each study command. An argument has the name and the meaning of its option.

    These arguments mean the same in every method:

    - `set`: The sets of instances to use. By default, all of them.
    - `solvers`: The solvers to use. By default, all that have results.
    - `source`: The `measured` runs, the `imported` runs, or the `labels`. By default, what covers most instances.
    - `measure`: Whether a run costs its `seconds`, or its search `effort`, which is the same on any machine.
    - `jobs`: The number of cores to use. By default, all of them.
    - `scheduler`: The address of a Dask scheduler, whose workers are then used instead of local cores.

    Args:
        folder: The workspace. By default it is `TSPSEL_WORKSPACE`, or else `tspsel-workspace`.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = arguments.workspace_folder(folder)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def __fspath__(self) -> str:
        """Lets a study be given as the `workspace` of `select`, `predict` and `solve`."""
        return str(self.folder)

    def _open(self, *, create: bool = False) -> AbstractContextManager["Workspace"]:
        from tspsel.workspace import Workspace

        return Workspace.open(self.folder, create=create)

    @with_plain_numbers
    @recorded
    def generate(
        self,
        kind: str | None = None,
        path: PathLike | None = None,
        *,
        count: int | None = None,
        size: int | str | tuple[int, int] | None = None,
        seed: int = 0,
        set: str | None = None,
        out: PathLike | None = None,
        easy: str | None = None,
        hard: str | None = None,
        measure: Measure = "seconds",
        time_limit: float | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> "GenerateResult":
        """Makes instances.

        Args:
            kind: A generator with its parameters, such as `grid:jitter=0.1`. By default, a varied mix.
            path: For `tsplib`, the folder or archive to take instances from.
            count: How many instances to make.
            size: The number of cities or jobs, or a range such as `100-500`. In Python, a range may be a pair.
            seed: The same seed gives the same instances.
            set: The set to add to. By default it is named after the generator.
            out: A folder in which to write the instances as files too.
            easy: For `evolved`, the solver that the instances should be easy for.
            hard: For `evolved`, the solver that they should be hard for.
            time_limit: For `evolved`, the CPU seconds of each run.
        """
        from tspsel.generators import Generator, Order, Sizes
        from tspsel.labelling.fitness import FitnessSpec
        from tspsel.labelling.generating import generate
        from tspsel.solvers import Solver

        arguments.check_whole("count", count, 1, optional=True)
        arguments.check_whole("seed", seed, 0)
        arguments.check_printable(set=set, scheduler=scheduler)
        generator = Generator.load(kind) if kind else None
        text = "-".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
        order = Order(count, None if size is None else Sizes.parse(text), seed, Path(path) if path else None)
        fitness = FitnessSpec(
            Solver.load(easy) if easy else None, Solver.load(hard) if hard else None, measure, time_limit
        )
        return generate(
            self.folder, generator, order, fitness, set, Path(out) if out else None, _cores(jobs), scheduler
        )

    @with_plain_numbers
    @recorded
    def import_(
        self,
        paths: Any = None,
        *,
        set: str | None = None,
        runs: "PathLike | pd.DataFrame | None" = None,
        columns: Names = None,
        cutoff: float | None = None,
        labels: "PathLike | pd.DataFrame | None" = None,
        optima: "PathLike | pd.DataFrame | None" = None,
        features: "PathLike | pd.DataFrame | None" = None,
        steps: Names = None,
        skip_bad: bool = False,
        **read_options: Any,
    ) -> "ImportResult":
        """Brings in your own instances and results. If it fails, it stores none of them.

        Args:
            paths: Files, folders or archives of instances, or the folder of an ASlib scenario. In Python, a dictionary
                gives instances that are in memory. Its keys are their names, and its values are anything that
                `tspsel.read` takes.
            set: The set to add to. By default it is named after a single folder, or else `imported`.
            runs: A table with the columns `instance`, `solver` and `seconds`. In Python, any table may be a data frame.
            columns: If `runs` has a column of seconds for each solver, those columns, as `COLUMN` or `SOLVER=COLUMN`.
            cutoff: Runs that took this many seconds or more are timeouts.
            labels: A table with the columns `instance` and `label`.
            optima: A table with the columns `instance` and `optimum`.
            features: A table with the column `instance`, and a column of numbers for each feature.
            steps: The feature steps to take from an ASlib scenario, or `all`. By default, its `default_steps`.
            skip_bad: Whether to pass over unreadable files, and rows that name no instance.
            read_options: The options of `tspsel.read`, such as `latlon`.
        """
        from tspsel.workspace.import_spec import ImportSpec
        from tspsel.workspace.importing import import_into

        tables = {"runs": runs, "labels": labels, "optima": optima, "features": features}
        options = {"columns": comma_list(columns), "cutoff": cutoff, "steps": comma_list(steps), "skip_bad": skip_bad}
        spec = ImportSpec.of(paths, set, tables, read_options, **options)
        with self._open(create=spec.may_add_instances) as workspace:
            return import_into(workspace, spec)

    @with_plain_numbers
    @recorded
    def label(
        self,
        solvers: Names,
        *,
        set: Names = None,
        time_limit: float | None = None,
        runs: int = 3,
        measure: Measure = "seconds",
        retry_failed: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> "LabelResult":
        """Times solvers on the instances. Only runs that are not stored yet are made, so it can be stopped at any time.

        Args:
            solvers: The solvers with their parameters, such as `eax:population=30,lkh`. `population=30/100` gives two.
            time_limit: The CPU seconds of each run. By default, the number of cities over 100, but from 1 to 120.
            runs: The number of seeds for each solver and instance. With 0, it only looks for the optima.
            retry_failed: Whether to repeat the runs that crashed.

        Raises:
            KeyboardInterrupt: After Ctrl-C. The runs that had finished are stored.
        """
        from tspsel.labelling.config import LabelConfig
        from tspsel.labelling.labelling import label
        from tspsel.labelling.ranking import with_ranking
        from tspsel.solvers import Solver

        arguments.check_printable(scheduler=scheduler)
        chosen = {solver.spec: solver for solver in chain(*map(Solver.alternatives, comma_list(solvers)))}
        config, sets = LabelConfig(list(chosen.values()), runs, time_limit, retry_failed, measure), set_names(set)
        with self._open() as workspace:
            result = label(workspace, workspace.records(*sets), config, _cores(jobs), scheduler)
            return with_ranking(result, workspace, sets, config)

    def dataset(
        self, model: str | None = None, *, task: TaskName = "select", set: Names = None, jobs: int | None = None
    ) -> SimpleNamespace:
        """Builds and caches a model's inputs, as `train` does when it needs them. The result has `graphs` and `path`.

        Args:
            model: The model whose inputs to build. By default `mp-ge`, or `bounded` for cost.
            task: The task that the model is for.
        """
        from tspsel.selection.tasks import task_named
        from tspsel.workspace.encoding import build_inputs

        plugin = task_named(task).model(model)
        with self._open() as workspace:
            digests = [record.digest for record in workspace.records(*set_names(set)) if record.has_content]
            _, examples = build_inputs(workspace, plugin, digests, _cores(jobs))
        return SimpleNamespace(graphs=len(examples), path=str(examples.store.path and examples.store.path.resolve()))

    @with_plain_numbers
    @recorded
    def train(
        self,
        model: str | None = None,
        *,
        task: TaskName = "select",
        name: str | None = None,
        set: Names = None,
        solvers: Names = None,
        source: Source | None = None,
        measure: Measure = "seconds",
        hard_above: float | None = None,
        split: str | Sequence[int] | None = None,
        epochs: int | None = None,
        seed: int = 0,
        jobs: int | None = None,
        device: str = "cpu",
    ) -> "TrainResult":
        """Fits a model, scores it on held-out instances, and stores it for `select`, `predict` and `solve`.

        Args:
            model: The model with its parameters. Of alternatives such as `mp-ge:hidden=16/32`, the best is kept. By
                default `mp-ge`, or `bounded` for cost, or `tabular` if the instances have no files.
            task: What to learn: `select`, `hardness` or `cost`.
            name: The name to store it under. By default, the model's.
            hard_above: For hardness, the PAR10 above which an instance is hard. By default, the median.
            split: The percentages to learn from, to choose the epoch on, and to test on, such as `50/30/20`.
            epochs: The number of epochs to train a network for. By default it stops early, within 150.
            seed: It fixes the folds and all randomness in training.
            device: Where to train a network: `cpu`, `cuda` or `mps`.
        """
        from tspsel.evaluation.config import TrainConfig
        from tspsel.evaluation.training import train
        from tspsel.selection.model_files import check_name
        from tspsel.workspace.results import Query
        from tspsel.workspace.scenarios import load_scenario

        config = TrainConfig.of(task, split, hard_above=hard_above, epochs=epochs, seed=seed, jobs=jobs, device=device)
        models = config.task.alternatives(model) if model else []
        query = Query.of(set, solvers, source, measure, config.task)
        if name is not None:
            check_name(name)
        with self._open() as workspace:
            scenario = load_scenario(workspace, query)
            models = models or [config.task.default_for(scenario)]
            return train(workspace, scenario, models, name or models[0].name, config)

    @with_plain_numbers
    @recorded
    def evaluate(
        self,
        model: Names = None,
        *,
        task: TaskName = "select",
        set: Names = None,
        test_set: Names = None,
        leave_one_set_out: bool = False,
        by: Breakdown | None = None,
        repeats: int = 1,
        solvers: Names = None,
        source: Source | None = None,
        measure: Measure = "seconds",
        folds: int | None = None,
        time_limit: float | None = None,
        hard_above: float | None = None,
        split: str | Sequence[int] | None = None,
        epochs: int | None = None,
        seed: int = 0,
        rotate: bool = False,
        angle: float | None = None,
        shuffle_labels: bool = False,
        calibration: bool = True,
        jobs: int | None = None,
        scheduler: str | None = None,
        device: str = "cpu",
    ) -> "pd.DataFrame":
        """Cross-validates models on the same folds, and returns a row for each. `train` describes the other arguments.

        Args:
            model: One model or several, with their parameters. A stored or shipped model, such as `mp-ge.npz` or
                `shipped-select`, is scored as it is.
            test_set: Score on these sets, and fit on `set`, or else on all the others.
            leave_one_set_out: Whether to score each set by a fit on all the others.
            by: Add a row for each model on each set, or on each range of sizes.
            repeats: The number of training seeds to fit each fold with.
            folds: The number of folds. By default, the imported ones are used, or else 10 stratified ones.
            time_limit: Score the tours at this many seconds, instead of the time to the optimum.
            rotate: Whether to turn each test instance by a random angle.
            angle: Turn each test instance by this many degrees.
            shuffle_labels: Whether to train on shuffled results and score on the real ones, as a control.
            calibration: Whether to pull the model's answers towards the training set's rates and means, by as much as
                validation calls for. Without it, the model's raw answers are scored.
        """
        from tspsel.evaluation.config import TrainConfig
        from tspsel.evaluation.evaluating import candidates_named, evaluate
        from tspsel.workspace.results import Query

        config = TrainConfig.of(
            task, split, hard_above=hard_above, epochs=epochs, seed=seed, jobs=jobs, device=device, folds=folds,
            time_limit=time_limit, scheduler=scheduler, calibration=calibration, shuffle_labels=shuffle_labels,
            test_sets=set_names(test_set, "test_set"), leave_one_set_out=leave_one_set_out, repeats=repeats, by=by,
            rotate=rotate, angle=angle,
        )  # fmt: skip
        candidates = candidates_named(model, config.task, self.folder)
        query = Query.of(set, solvers, source, measure, config.task)
        with self._open() as workspace:
            return evaluate(workspace, query, candidates, config)

    @with_plain_numbers
    def report(
        self,
        out: PathLike = "tspsel-report.html",
        *,
        model: Names = None,
        epochs: int | None = None,
        set: Names = None,
        solvers: Names = None,
        source: Source | None = None,
        measure: Measure = "seconds",
        curve_points: int | None = None,
        figures: Literal["pdf", "svg"] = "pdf",
        files: bool = True,
        jobs: int | None = None,
    ) -> SimpleNamespace:
        """Writes the study as one HTML file, and its figures and tables in a folder beside it.

        The result has `path`, `instances`, `sections`, `folder`, and the names of the `files` in that folder.

        Args:
            out: The file to write. For `study.html`, the folder is `study-files`.
            model: The selectors to cross-validate. By default `glance`, or `tabular` if there are imported features.
            epochs: The number of epochs to train networks for.
            curve_points: The points of each learning curve, or 0 for no curves. By default, 3 for models of
                features, and 0 for others.
            figures: The format of the figures in the folder.
            files: Whether to write the folder.
        """
        given = {name: value for name, value in locals().items() if name != "self"}
        from tspsel.evaluation.config import TrainConfig
        from tspsel.report.folder import checked_outputs
        from tspsel.report.overview import collect_overview
        from tspsel.report.page import write_report
        from tspsel.report.provenance import Provenance
        from tspsel.workspace.results import Query

        arguments.check_whole("curve_points", curve_points, 0, optional=True)
        arguments.check_choice("figures", figures, Literal["pdf", "svg"])
        path, folder = checked_outputs(Path(out), self.folder, with_folder=files)
        config = TrainConfig.of(epochs=epochs, jobs=jobs if model else 1)
        models, query = config.task.models(model) if model else [], Query.of(set, solvers, source, measure)
        given |= {"model": [each.spec for each in models] or None, "set": query.sets, "solvers": query.solvers or None}
        provenance = Provenance.of(self.folder, without_defaults(given, inspect.signature(self.report)))
        with self._open() as workspace:
            overview = collect_overview(workspace, query, models, config, curve_points)
        title = f"tspsel: {', '.join(query.sets) or self.folder.resolve().name}"
        sections, names = write_report(path, title, overview, provenance, folder, figures)
        return SimpleNamespace(
            path=str(path),
            instances=len(overview.records),
            sections=sections,
            folder=folder and str(folder),
            files=names,
        )

    def export(
        self,
        parts: Names = None,
        *,
        out: PathLike = "tspsel-export",
        solutions: bool = False,
        set: Names = None,
        solvers: Names = None,
        source: Source | None = None,
        jobs: int | None = None,
    ) -> SimpleNamespace:
        """Writes standard files, and overwrites none. The result has `path`, and the path of each part.

        Args:
            parts: Some of `instances`, `runs`, `performance`, `features`, `aslib` and `graphs`. By default, all that
                have data.
            out: The folder to write to.
            solutions: Whether to put each run's tour in the table of runs.
        """
        from tspsel.workspace.exporting import export
        from tspsel.workspace.results import Query

        query = Query.of(set, solvers, source)
        with self._open() as workspace:
            written = export(workspace, comma_list(parts), Path(out), query, solutions=solutions, jobs=_cores(jobs))
        return SimpleNamespace(path=str(out), **{part: str(path) for part, path in written.items()})

    @recorded
    def remove(
        self, *, set: Names = None, solver: str | None = None, model: str | None = None, yes: bool = True
    ) -> "RemoveResult":
        """Drops a set, a solver's runs or a trained model.

        Args:
            set: The sets to drop. Together with `solver`, only that solver's runs on these sets are dropped.
            solver: The solver whose runs to drop.
            model: The name of the trained model to drop.
            yes: If it is false, you are asked first.
        """
        from tspsel.workspace.removing import ask_user, remove

        return remove(self.folder, set_names(set), solver, model, (lambda _: None) if yes else ask_user)

    def status(self, *, set: Names = None) -> "WorkspaceStatus":
        """Counts what the workspace holds."""
        from tspsel.workspace.status import workspace_status

        return workspace_status(self.folder, *set_names(set))

    def instances(self, *, set: Names = None) -> "pd.DataFrame":
        """A row for each instance of each set, with its size and the best cost known."""
        from tspsel.workspace.frames import instance_frame

        with self._open() as workspace:
            return instance_frame(workspace, set_names(set))

    def runs(self, *, set: Names = None) -> "pd.DataFrame":
        """A row for each timed or imported run. `par10` is NaN for a run that does not count as a label."""
        from tspsel.workspace.frames import run_frame

        with self._open() as workspace:
            return run_frame(workspace, set_names(set))

    def features(self, *, set: Names = None, jobs: int | None = None) -> "pd.DataFrame":
        """A row for each instance of each set, with the features of `rf` and any imported ones."""
        from tspsel.workspace.frames import feature_frame

        with self._open() as workspace:
            return feature_frame(workspace, set_names(set), _cores(jobs))


def _cores(jobs: int | None) -> int:
    from tspsel.running import cores_for

    return cores_for(jobs)
