"""Writes api.md from the docstrings. Run `python docs/make_api.py` after changing a public one."""

import ast
import inspect
import re
import textwrap
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name

INTRO = """# API reference

`python docs/make_api.py` generates this page from the docstrings. [Python and notebooks](python.md) has examples, and
the columns of a study's data frames. [Plugins](plugins.md) shows how to write a solver, a model or a generator.

In the types, `PathLike` is text or a path, and `Names` is one name or several. `Columns` is one column or several, and
`InstanceSource` is anything that [`read`](#read) takes. `Plan` is a tuple of [phases](#phase), `Problem` is a `Tsp` or
a `JobShop`, `Status` is [a run's status](labels.md#statuses), and `Arrays` is a dictionary of NumPy arrays."""
# Names are relative to tspsel. A class shows its own public members, or else those that are listed after a colon.
SECTIONS = {
    "One instance": "read select predict solve Selection selection.explaining.Explanation Prediction Solution "
    "running.plans.Phase Interrupted TspselError",
    "Instances and problems": "Instance Tsp:from_array,kind,size,symmetric,integral,has_coordinates,points,"
    "distances,matrix,cost JobShop:machines,durations,size,machine_count,check,cost",
    "Studies": "Study labelling.generating.GenerateResult workspace.importing.ImportResult "
    "labelling.labelling.LabelResult evaluation.training.TrainResult workspace.removing.RemoveResult "
    "workspace.status.WorkspaceStatus",
    "All plugins": "plugins.Plugin:unavailable,require,spec,load,alternatives testing.check_solver testing.check_model "
    "testing.check_generator",
    "Solver plugins": "solvers.Solver:solve,schedule,version,anytime,"
    "exact,reports_effort,licence_limit,reads_in_place,wants_guess,unsupported,warm_up solvers.Search solvers.Guess",
    "Model plugins": "models.Model models.Outputs models.Training models.contract.Checkpoint "
    "models.NeuralModel:network,threaded,rate,decay,batch,embed models.network.Network graphs.knn.knn_graph",
    "Generator plugins": "generators.Sampler:default_sizes,draw generators.Generator generators.Order generators.Sizes "
    "generators.Generated generators.FitnessEvaluator",
}


def parse(thing):
    return ast.parse(inspect.getsource(thing)).body[0]


def prose(docstring):
    """Turns the sections `Args:` and `Raises:` into lists."""
    text = re.sub(r"(?m)^(Args|Raises):$", lambda match: match[0].replace("Args", "Arguments") + "\n", docstring or "")
    return re.sub(r"(?m)^ {8}", "  ", re.sub(r"(?m)^ {4}(\w+):", r"- `\1`:", text))


def members(cls):
    """Yields the name, the definition and the docstring of each public member that a class itself defines."""
    for node, after in pairwise([*parse(cls).body, None]):
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield node.name, node, ast.get_docstring(node)
        elif isinstance(node, ast.AnnAssign) and node.target.id != "role":
            text = after.value.value if isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant) else ""
            yield node.target.id, node, inspect.cleandoc(text)


def function(heading, name, node, docstring):
    call = re.sub(r"\((self|cls)(, )?", "(", f"{name}({ast.unparse(node.args)})") + f" -> {ast.unparse(node.returns)}"
    call = re.sub(r"(: |-> )'(.*?)'", r"\1\2", call).replace("=", " = ")
    call = call.replace(" ", "\0").replace(",\0", ", ")  # Lines may break only between arguments.
    call = textwrap.fill(call, 110, subsequent_indent="    ", break_on_hyphens=False).replace("\0", " ")
    return [heading, f"```text\n{call}\n```", prose(docstring)]


def row(name, node, docstring):
    kind = re.sub(r"^ClassVar\[(.*)\]$", r"\1", ast.unparse(getattr(node, "annotation", None) or node.returns))
    if (value := getattr(node, "value", None)) and not re.match(r"field\(|lambda|_", default := ast.unparse(value)):
        kind += f" = {default}"
    cells = f"`{name}`", f"`{kind}`", " ".join((docstring or "").split())
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def entry(spec):
    path, _, listed = f"tspsel.{spec}".partition(":")
    thing, name = resolve_name(path), path.rpartition(".")[2]
    if not inspect.isclass(thing):
        return function(f"### {name}", path, parse(thing), inspect.getdoc(thing))
    found = {}
    for cls in reversed([cls for cls in thing.__mro__ if cls.__module__.startswith("tspsel")] if listed else [thing]):
        found |= {key: (node, text or found.get(key, (node, ""))[1]) for key, node, text in members(cls)}
    rows, methods = [], []
    for key in listed.split(",") if listed else found:
        node, text = found[key]
        if isinstance(node, ast.FunctionDef) and not any("property" in ast.unparse(d) for d in node.decorator_list):
            methods += function(f"#### {name}.{key}", key, node, text)
        else:
            rows.append(row(key, node, text))
    table = "\n".join(["| attribute | type and default | meaning |", "|---|---|---|", *rows]) if rows else ""
    return [f"### {name}", f"`{path}`", prose(ast.get_docstring(parse(thing))), table, *methods]


def page():
    parts = [INTRO]
    for title, specs in SECTIONS.items():
        parts += [f"## {title}", *(part for spec in specs.split() for part in entry(spec))]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page())
