"""Excel workbooks. A sheet becomes CSV text with a line for each row, and is then read as any table is."""

import io
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from tspsel.errors import TspselError, unknown
from tspsel.formats.files import FormatError, UnknownFormatError, check_bytes
from tspsel.formats.tables import format_table
from tspsel.problems.cities import MAX_MATRIX_CITIES
from tspsel.wording import option

Found = TypeVar("Found")
_MAX_ROWS = 2**20
"""The most rows that Excel allows."""
_MAX_CELLS = (MAX_MATRIX_CITIES + 100) ** 2


def is_workbook(members: list[str]) -> bool:
    return "xl/workbook.xml" in members


def parse_workbook(content: bytes, parse: Callable[[str, str], Found], key: str | None = None) -> Found:
    """Calls `parse(name, text)` on the sheet named `key`, or else on the only sheet that `parse` recognises."""
    sheets = _sheets(content, key)
    if len(sheets) == 1:
        return parse(*sheets.popitem())
    if key:
        raise unknown("sheet", key, sheets)
    found: dict[str, Found | TspselError] = {}
    for name, text in sheets.items():
        try:
            found[name] = parse(name, text)
        except UnknownFormatError:
            continue
        except TspselError as error:
            found[name] = error
    if not found:
        raise UnknownFormatError(f"no sheet holds a table that tspsel reads. The sheets are: {', '.join(sheets)}.")
    if len(found) > 1:
        choice = f"Keep one, or for an instance choose with {option('key')}: {', '.join(found)}."
        raise FormatError(f"several sheets could be meant. {choice}")
    (result,) = found.values()
    if isinstance(result, TspselError):
        raise result
    return result


def _sheets(content: bytes, key: str | None) -> dict[str, str]:
    """The CSV text of the sheet named `key` if it exists, and otherwise of every sheet that is not empty."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles and extensions.
            sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
            texts = {}
            for sheet in [sheet for sheet in sheets if sheet.title == key] or sheets:
                sheet.reset_dimensions()  # Some programs store a wrong size, which would cut off rows.
                texts[sheet.title] = _as_csv(sheet.iter_rows(values_only=True))
                if re.search(r",,|,\n|\n,", texts[sheet.title]):
                    _refuse_uncalculated(sheet, load_workbook(io.BytesIO(content), read_only=True)[sheet.title])
    except (TspselError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        cause = str(error.__cause__ or error).partition("\n")[0][:100]
        raise FormatError(f"the workbook cannot be read ({cause}). Save it again, or as CSV.") from None
    texts = {name: text for name, text in texts.items() if text.strip(',"\n')}
    if not texts:
        raise FormatError("the workbook has no values. If its cells are formulas, open and save it in a spreadsheet.")
    return texts


def _refuse_uncalculated(values: Any, formulas: Any) -> None:
    """Refuses formulas that have no stored values, as scripts write them. They would pass for empty cells."""
    formulas.reset_dimensions()
    first = None
    for row, cells in zip(values.iter_rows(values_only=True), formulas.iter_rows(), strict=True):
        for value, cell in zip(row, cells, strict=True):
            if cell.data_type == "f":
                if value is not None:
                    return
                first = first or cell.coordinate
    if first:
        raise FormatError(f"formulas, as in {first}, have no values. Open and save the file in a spreadsheet.")


def _as_csv(values: Iterable[tuple[object, ...]]) -> str:
    rows: list[list[object]] = []
    width = characters = 0
    for row in values:
        width = max(width, len(row))
        if len(rows) >= _MAX_ROWS or len(rows) * width > _MAX_CELLS:
            raise FormatError(f"the sheet is too large: it may span {_MAX_ROWS:,} rows and {_MAX_CELLS:,} cells.")
        characters += sum(len(value) for value in row if isinstance(value, str))
        check_bytes(characters)  # One stored string may fill any number of cells.
        rows.append([value.replace("\n", " ").replace("\r", "") if isinstance(value, str) else value for value in row])
    return format_table(row + [None] * (width - len(row)) if row else row for row in rows)
