from tspsel.cli import options
from tspsel.cli.output import answer


def run(
    sets: options.Sets = None,
    task: options.Task = "select",
    model: options.Model = None,
    jobs: options.Jobs = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Build and cache the instances' graphs. `train` does this by itself when needed."""
    from tspsel.study import Study

    result = Study(workspace).dataset(model, task=task, set=sets, jobs=jobs)
    answer(as_json, vars(result), f"{result.graphs} graphs are in {result.path}.")
