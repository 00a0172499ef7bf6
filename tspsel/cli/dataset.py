from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    JobsOption,
    JsonOption,
    ModelOption,
    SetsOption,
    Task,
    TaskOption,
    WorkspaceOption,
    distinct,
)
from tspsel.cli.output import answer


def run(
    sets: SetsOption = None,
    task: TaskOption = Task.SELECT,
    model: ModelOption = None,
    jobs: JobsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Build and cache the instances' graphs. `train` does this by itself when needed."""
    from tspsel.models import Model
    from tspsel.running import cores_for
    from tspsel.study.inputs import model_inputs
    from tspsel.workspace import Workspace
    from tspsel.workspace.inputs import InputStore

    plugin = Model.load(model or task.default_model).for_task(task.value)
    with Workspace.open(workspace) as store:
        graphs = len(model_inputs(store, plugin, store.entries(*distinct(sets)), cores_for(jobs)))
        path = InputStore.of(workspace.resolve(), plugin).path
    answer(as_json, {"graphs": graphs, "path": str(path)}, f"{graphs} graphs are in {path}.")
