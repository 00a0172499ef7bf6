"""Spells options, commands and numbers in messages. Python users see arguments, and the command line shows flags."""

_on_command_line = False
_FUNCTIONS = {"select": "tspsel.select", "predict": "tspsel.predict", "solve": "tspsel.solve", "inspect": "tspsel.read"}


def use_command_line_spelling() -> None:
    global _on_command_line
    _on_command_line = True


def option(name: str, value: object = ...) -> str:
    """Such as `--no-road 0` or `no_road=0`. The value True stands for a switch, and the value may be left out."""
    if not _on_command_line:
        return f"`{name}`" if value is ... else f"{name}={_as_python(value)}"
    return flag(name) if value is ... or value is True else f"{flag(name)} {value}"


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def command(name: str, **options: object) -> str:
    """Such as `tspsel label --solvers eax` or `Study.label(solvers='eax')`, with its backticks."""
    if _on_command_line:
        return f"`{' '.join(['tspsel', name, *(option(key, value) for key, value in options.items())])}`"
    function = _FUNCTIONS.get(name, "Study.import_" if name == "import" else f"Study.{name}")
    return f"`{function}({', '.join(f'{key}={_as_python(value)}' for key, value in options.items())})`"


def _as_python(value: object) -> str:
    return {"Ellipsis": "...", "inf": "float('inf')"}.get(repr(value), repr(value))


def figure(value: float, digits: int = 3) -> str:
    """So many significant digits, or all the digits of a large number. Only rough figures get thousands separators."""
    if abs(value) < 10 ** (digits - 1):
        return f"{value:.{digits}g}"
    return f"{value:,.0f}" if digits <= 3 else f"{value:.0f}"


def printable(text: str) -> str:
    """Keeps control characters in users' text from reaching the terminal as such."""
    return "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text)
