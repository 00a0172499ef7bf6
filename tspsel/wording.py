"""Spells options, commands and numbers in messages. Python users see arguments, and the command line shows flags."""

_on_command_line = False
_FUNCTIONS = {"select": "tspsel.select", "predict": "tspsel.predict", "solve": "tspsel.solve", "inspect": "tspsel.read"}


def use_command_line_spelling() -> None:
    global _on_command_line
    _on_command_line = True


def option(name: str, value: object = ...) -> str:
    """Such as `--no-road 0` or `no_road=0`. The value True stands for a switch, and the value may be left out."""
    if not _on_command_line:
        return f"`{name}`" if value is ... else f"{name}={value!r}"
    flag = f"--{name.replace('_', '-')}"
    return flag if value is ... or value is True else f"{flag} {value}"


def command(name: str, **options: object) -> str:
    """Such as `tspsel label --solvers eax` or `Study.label(solvers='eax')`, with its backticks."""
    if _on_command_line:
        return f"`{' '.join(['tspsel', name, *(option(key, value) for key, value in options.items())])}`"
    function = _FUNCTIONS.get(name, "Study.import_" if name == "import" else f"Study.{name}")
    return f"`{function}({', '.join(f'{key}={value!r}' for key, value in options.items())})`".replace("Ellipsis", "...")


def figure(value: float, digits: int = 3) -> str:
    """So many significant digits, but with all the digits of a large number, and no exponent unless it is tiny."""
    return f"{value:,.0f}" if round(abs(value), 1) >= 10 ** (digits - 1) else f"{value:.{digits}g}"
