"""The command line. Each command imports the library only when it runs, so that `--help` is instant."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from tspsel.cli import (
    dataset,
    evaluate,
    export,
    generate,
    import_,
    inspect,
    label,
    list_,
    predict,
    remove,
    report,
    select,
    solve,
    status,
    train,
)
from tspsel.cli.options import StrictCommand
from tspsel.cli.output import complain, show_notes
from tspsel.errors import TspselError
from tspsel.wording import use_command_line_spelling

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_STUDY, _ONE_FILE = (generate, import_, label, dataset, train, evaluate), (select, predict, solve, inspect)
for command in (*_STUDY, *_ONE_FILE, list_, status, report, export, remove):
    app.command(command.__name__.rpartition(".")[2].rstrip("_"), cls=StrictCommand)(command.run)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tspsel {version('tspsel')}")
        raise typer.Exit


@app.callback()
def _top(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Which solver should I run on this TSP instance?

    A study goes: generate or import, label, train, evaluate, report. For one file: select, predict, solve, inspect.
    """
    show_notes()


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # --jobs alone decides how many cores are used.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # On a busy machine, spinning threads stall each other.
    # Importing torch makes a million objects that all stay. Collecting among them, then and at exit, takes a second.
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    use_command_line_spelling()
    try:
        app(prog_name="tspsel")
    except (TspselError, OSError) as error:
        complain(error)
        sys.exit(1)
    except MemoryError:
        complain("out of memory. Use fewer or smaller instances.")
        sys.exit(1)
    finally:
        gc.freeze()
