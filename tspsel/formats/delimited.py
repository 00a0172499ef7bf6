"""Finds the table in delimited text, which may use any common separator and have a title, comments, units or totals.

No row that could be data is dropped silently. It is used, mentioned in a note, or refused with its line number.
"""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from tspsel.formats.degrees import is_angle
from tspsel.formats.files import MAX_BYTES, FormatError
from tspsel.formats.numbers import INFINITE, MISSING, counts_up, is_number, parse_numbers
from tspsel.formats.tables import Table, column_key, from_text_cell

SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|average|avg|mean|all)( ?\(.*\))?:?")
_SEPARATORS = "\t;,| "
_TOP_LINES = 50
_TOP_CHARACTERS = 1 << 21
_SAMPLE_CELLS = 40
_UNITS = re.compile(
    r"(?i)[(\[]?((decimal )?deg(rees?)?([ _](north|east|south|west|[nsew]))?|° ?[nsew]?|dd|rad(ians)?|[kcm]?m|mi(les)?|"
    r"ft|feet|in|px|(kilo)?met(er|re)s?|m?s|sec(onds?|s)?|milliseconds|min(utes)?|h(ours)?|units?)[)\]]?"
)
_SPREADSHEET_ERROR = re.compile(r"#([A-Z/0]+[!?]|N/A|NV)")
_PAIR = re.compile(r"(?i)(?:point ?z? ?)?[(\[]? ?(.+?)(?: ?[;/] ?|, |(?<=[NS]) |,(?=[^,]*\.)| )([^ ].*?) ?[)\]]?")

Row: TypeAlias = tuple[int, list[str]]
"""A line's number and its cells."""

csv.field_size_limit(MAX_BYTES)  # A whole tour or trace is stored in one cell.


def parse_table(text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first row whose column keys pass `is_header`, if there is such a row."""
    top = _top(text)
    for separator in _SEPARATORS:
        rows = list(split_rows(top, separator))
        for place, (line, header) in enumerate(rows):
            below = next((row for _, row in rows[place + 1 :] if not _is_comment(row, separator, len(header))), header)
            header = header[1:] if separator == " " and header[0] == "#" else header
            # A title or comment may mention the column names too, but the row below it then has another shape.
            fits = len(below) == len(header) or (separator != " " and len(below) > 1 and header[0][:1] != "#")
            if fits and not _is_mostly_numbers(header) and is_header([column_key(title) for title in header]):
                for number, row in rows:
                    if number < line and len(row) == len(header) and _could_be_data(row, separator) and row[0] != "#":
                        raise FormatError(
                            "the row looks like data, but is above the header. Move or remove it.", number
                        )
                return _table(text, separator, line + 1, header, len(header))
    return None


def parse_untitled(text: str, max_columns: int) -> Table | None:
    """The table that begins at the first row that could be data. The row above is the header if it is equally wide."""
    samples = _samples(text)
    separator = max(samples, key=lambda separator: _separator_score(samples[separator], separator))
    rows = samples[separator]
    data = [place for place, (_, row) in enumerate(rows) if _could_be_data(row, separator)]
    if not data or _is_prose([row for _, row in rows[data[0] :]], len(data)):
        return None
    width, ragged = _width(text, separator, [len(rows[place][1]) for place in data])
    if width > max_columns:
        raise FormatError(
            f"rows of {width:,} values are too long: a matrix may have at most {max_columns - 2:,} cities."
        )
    first = _first_row([row for _, row in rows], data[0], width)
    line, above = rows[first - 1] if first else (0, [])
    # pandas and R number the columns that have no names, and leave the corner cell empty or omit it.
    top_row = [""] * (width - len(rows[first][1])) + rows[first][1]
    if len(data) > 1 and not ragged and width > 2 and not top_row[0].strip() and counts_up(top_row[1:]):
        line, above, first = rows[first][0], top_row, first + 1
    if len(above) in (width, width - 1) and sum(map(bool, above)) > 1:
        return _table(text, separator, rows[first][0], [""] * (width - len(above)) + above, width, ragged=ragged)
    titles = {number for number, _ in rows[:first]}
    for other, sample in samples.items():
        for number in (number for number, row in sample if number in titles and _could_be_data(row, other)):
            raise FormatError("the row looks like data, but has another separator. Correct or remove it.", number)
    table = _table(text, separator, rows[first][0], [], width, ragged=ragged)
    count = "".join(above).strip()
    if count.isdecimal() and len(table.rows) + ragged < int(count[:18]):
        raise FormatError(
            f"this line announces {count} rows, but {len(table.rows)} follow. Correct or remove it.", line
        )
    if len(above) == width and not _is_value(table.rows[0][0]):  # The line could be a city with no coordinates.
        return replace(table, notes=(*table.notes, f"line {line} is read as a title."))
    return table


def parse_named_pairs(text: str) -> Table | None:
    """A table whose rows hold two names and a number, as in an edge list, or None."""
    for separator, rows in _samples(text).items():
        if len(rows) > 2 and all(len(row) == 3 for _, row in rows) and all(_is_value(row[2]) for _, row in rows[1:]):
            header = [] if _is_value(rows[0][1][2]) else rows[0][1]
            return _table(text, separator, rows[bool(header)][0], header, 3)
    return None


def parse_r_triangle(text: str) -> Table | None:
    """Reads R's printed `dist`: a lower triangle with no column for the last city and no row for the first."""

    def filled(rows: Iterable[Row]) -> list[Row]:
        return [(line, [cell.strip() for cell in row if cell.strip()]) for line, row in rows]

    for separator in _SEPARATORS:
        first = [row for _, row in filled(itertools.islice(split_rows(_top(text), separator), 6))]
        for place, (names, one, two) in enumerate(zip(first, first[1:], first[2:], strict=False)):
            if len(names) > 1 and (len(one), len(two)) == (2, 3) and [one[0], two[0]][: len(names) - 1] == names[1:3]:
                (line, _), *rows = filled(split_rows(text, separator))[place:]
                if [len(row) for _, row in rows] != list(range(2, len(names) + 2)):
                    raise FormatError(
                        "this looks like a `dist` that R printed, but it is wrapped or cut short. "
                        "Save it with write.csv(as.matrix(d), FILE).",
                        line,
                    )
                header, rows = ["", *names, rows[-1][1][0]], [(line, names[:1]), *rows]
                cells = [row + [""] * (len(header) - len(row)) for _, row in rows]
                return Table(header, cells, [line for line, _ in rows], separator)
    return None


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not empty."""
    lines: Iterator[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(map(str.strip, row)) and not row[0].startswith("```"):
            yield reader.line_num, row


def split_pair(cell: str) -> tuple[str, str] | None:
    """The two coordinates in a cell such as `59.91, 10.75` or `POINT (10.75 59.91)`."""
    match = _PAIR.fullmatch(cell.strip()) if len(cell) < 100 else None
    if not match or is_number(cell) or not all(is_number(part) or is_angle(part) for part in match.groups()):
        return None
    return match[1], match[2]


def _top(text: str) -> str:
    """The first lines of the text. A line that the limit on characters would cut is left out."""
    lines = text[:_TOP_CHARACTERS].lstrip("\n").split("\n", _TOP_LINES)
    complete = len(lines) <= _TOP_LINES and len(text) <= _TOP_CHARACTERS
    return text[: len(text) - len(text.lstrip("\n"))] + "\n".join(lines if complete or len(lines) == 1 else lines[:-1])


def _samples(text: str) -> dict[str, list[Row]]:
    """For each separator, the first rows that it gives, without comments."""
    top = _top(text)
    return {
        separator: [row for row in split_rows(top, separator) if not _is_comment(row[1], separator)]
        for separator in _SEPARATORS
    }


def _is_prose(rows: list[list[str]], data_rows: int) -> bool:
    """Whether the rows are mostly prose. Even a README may have a few lines with two numbers in them."""
    return data_rows <= max(len(rows) / 2, 1) and not any(map(_is_mostly_numbers, rows))


def _width(text: str, separator: str, widths: list[int]) -> tuple[int, bool]:
    """The table's width, given the widths of its first rows, and whether those rows form a triangle."""
    if max(widths) < 3 or set(np.diff(widths)) not in ({1}, {-1}):
        return max(Counter(widths).items(), key=lambda pair: pair[::-1])[0], False
    ending = "\n".join(text[-_TOP_CHARACTERS:].rsplit("\n", 10)[1:])
    return max([*widths, *(len(row) for _, row in split_rows(ending, separator))]), True


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.strip().lower() in INFINITE or is_angle(cell)


def _is_mostly_numbers(row: list[str]) -> bool:
    return sum(map(is_number, row[:_SAMPLE_CELLS])) > len(row[:_SAMPLE_CELLS]) / 2


def _could_be_data(row: list[str], separator: str) -> bool:
    """Whether a row holds two numbers. If spaces separate the cells, they must be adjacent, which is rare in titles."""
    cells = row[:_SAMPLE_CELLS] if separator == " " else list(itertools.islice(filter(None, row), _SAMPLE_CELLS))
    values = list(map(_is_value, cells))
    if separator == " ":
        return any(map(all, itertools.pairwise(values)))
    gaps = sum(cell.strip().lower() in MISSING for cell in cells)
    return sum(values) + (gaps > 1) > 1 or (len(row) > 1 and any(map(split_pair, cells)))


def _is_comment(row: list[str], separator: str, width: int | None = None) -> bool:
    """Whether a row is a `#` comment. Ids may start with `#` too, so a row of data or of full width usually is not."""
    if row[0] == "#" and separator == " ":
        return True
    if not row[0].startswith("#") or _SPREADSHEET_ERROR.fullmatch(row[0]) or _could_be_data(row, separator):
        return False
    return separator == " " or len(row) != width or bool(re.match(r"#+(\s|$)", row[0]))


def _separator_score(rows: list[Row], separator: str) -> tuple[int, int, int]:
    """Ranks separators by most rows of data, then by most rows of equal width, then by fewest cells of text."""
    data = [row for _, row in rows if _could_be_data(row, separator)]
    texts = sum(bool(cell) and not _is_value(cell) for row in data for cell in row[:_SAMPLE_CELLS])
    return len(data), max(Counter(map(len, data)).values(), default=0), -texts


def _first_row(rows: list[list[str]], first: int, width: int) -> int:
    """Where the data starts. Rows above `first` belong to it if they are faulty data or the tip of a triangle."""

    def filled(place: int) -> int:
        return max(column for column, cell in enumerate(rows[place]) if cell.strip()) + 1

    while first:
        above, row = rows[first - 1], rows[first]
        over_values = (cell for cell, under in zip(above, row, strict=False) if _is_value(under) and cell.strip())
        has_value = any(_is_value(cell) or cell.strip().lower() in MISSING for cell in over_values)
        is_step = first + 1 < len(rows) and filled(first - 1) + 1 == filled(first) == filled(first + 1) - 1
        is_tip = not any(_is_value(cell) and cell.strip(" 0.,") for cell in row)
        if not ((has_value and len(above) == width and filled(first - 1) > 1) or (is_step and not is_tip)):
            break
        first -= 1
    return first


def _table(text: str, separator: str, first_line: int, header: list[str], width: int, *, ragged: bool = False) -> Table:
    rows: list[list[str]] = []
    lines: list[int] = []
    short_lines, marked = [], []
    quoted, commented = '"' in text, "#" in text
    for line, row in split_rows(text, separator):
        if commented and row[0].startswith("#") and _could_be_data(row, separator):
            marked.append(line)
        if line < first_line or row == header or row == ["EOF"] or (commented and _is_comment(row, separator, width)):
            continue
        if len(row) != width:
            if any(map(str.strip, row[width:])) or (len(row) < width and separator == " " and not ragged):
                advice = "Correct the row, and quote any value that holds the separator."
                raise FormatError(f"the row has {len(row)} values, but the table has {width} columns. {advice}", line)
            if len(row) < width:
                short_lines.append(line)
            row = (row + [""] * width)[:width]
        if quoted and any(_holds_rows(cell, separator) for cell in row if "\n" in cell):
            raise FormatError("a quotation mark is never closed. Close it.", (lines or [first_line - 1])[-1] + 1)
        rows.append(row)
        lines.append(line)
    if not rows:
        raise FormatError("there are no rows under the header.", first_line - 1)
    header = [from_text_cell(title.strip()) for title in header]
    table = Table(header, rows, lines, separator, _notes_on_hash_rows(marked, lines), tuple(short_lines))
    return _without_totals(_without_units(_without_margins(table)))


def _notes_on_hash_rows(marked: list[int], used: list[int]) -> tuple[str, ...]:
    """Says how the lines that start with `#` but could be data were read, unless every row starts with `#`."""
    as_data, notes = sorted(set(marked).intersection(used)), []
    if 0 < len(as_data) < len(used):
        notes.append(f"rows that start with # are read as data, as on line {as_data[0]}. Delete any that are comments.")
    if comments := sorted(set(marked).difference(used)):
        notes.append(f"rows that start with # and a space are read as comments, as on line {comments[0]}.")
    return tuple(notes)


def _holds_rows(cell: str, separator: str) -> bool:
    return any(sum(map(is_number, line.split(separator))) >= 2 for line in cell.split("\n"))


def _without_margins(table: Table) -> Table:
    """Drops empty columns on both sides."""

    def is_empty(column: int) -> bool:
        return not table.title(column) and table.all_are(column, lambda cell: not cell)

    start, end = 0, len(table.rows[0])
    while end - start > 2 and is_empty(start):
        start += 1
    # In rows of `id,x,` the empty last column is a missing y, and must stay so that it is reported.
    while end - start > 2 and is_empty(end - 1):
        if end - start == 3 and not table.header and counts_up(table.texts(start)):
            break
        end -= 1
    if end - start == len(table.rows[0]):
        return table
    return replace(table, header=table.header[start:end], rows=[row[start:end] for row in table.rows])


def _without_units(table: Table) -> Table:
    """A row of units under the header becomes part of the titles, as in `x (m)`."""
    cells = [cell.strip() for cell in table.rows[0]]
    units = [cell.strip("()[]") if _UNITS.fullmatch(cell) else "" for cell in cells]
    if not table.header or len(table.rows) < 2 or any(map(_is_value, cells)):
        return table
    has_units = any(unit and _is_value(cell) for unit, cell in zip(units, table.rows[1], strict=True))
    # A row of dashes means that the columns have no units, unless it is the first row of a triangular matrix.
    has_dashes = set(cells) <= {"", "-"} and (len(table.rows) != len(cells) or _is_value(table.rows[1][-1]))
    if not ((has_units and any(units[1:])) or has_dashes):
        return table
    header = [f"{title} ({unit})" if unit else title for title, unit in zip(table.header, units, strict=True)]
    note = f"line {table.lines[0]} is read as the columns' units."
    return replace(table, header=header, rows=table.rows[1:], lines=table.lines[1:], notes=(*table.notes, note))


def _without_totals(table: Table) -> Table:
    """Drops summary rows from the end of the table.

    A summary row is labelled as a total or a mean, or is the only row without a name. Each of its numbers must also be
    the sum, mean or count of its column.
    """
    rows, end = table.rows, len(table.rows)
    while end > 2 and any(SUMMARY.fullmatch(cell.strip()) for cell in rows[end - 1]):
        end -= 1
    labelled = range(end, len(rows))
    if not labelled and end > 3 and not rows[-1][0].strip() and all(row[0].strip() for row in rows[:-1]):
        end -= 1
    while end < len(rows) and not _is_summary_row(rows[end], rows[:end]):
        end += 1
    notes = [f"line {table.lines[row]} is read as data, not as a total or mean." for row in labelled if row < end]
    notes += (f"the summary on line {line} is left out." for line in table.lines[end:])
    return replace(table, rows=rows[:end], lines=table.lines[:end], notes=(*table.notes, *notes[-3:]))


def _is_summary_row(last: list[str], rows: list[list[str]]) -> bool:
    columns = [[row[column].strip() for row in (*rows, last)] for column, cell in enumerate(last) if is_number(cell)]
    columns = [list(filter(is_number, cells)) for cells in columns]
    try:
        values = parse_numbers([cell for cells in columns for cell in cells], lambda _: 0)
    except FormatError:
        return False
    for end, cells in zip(itertools.accumulate(map(len, columns)), columns, strict=True):
        above, total = values[end - len(cells) : end - 1], values[end - 1]
        rounding = 0.5 * 0.1 ** len(decimals[1]) if (decimals := re.search(r"[.,](\d+)$", cells[-1])) else 0.0
        if not np.isclose(total, [above.sum(), above.sum() / max(len(above), 1), len(rows)], 5e-3, rounding).any():
            return False
    return True
