"""Finding the column names among the first rows of a sheet or a delimited file."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from patternmill.errors import InputError
from patternmill.tables.arrays import from_strings, matches
from patternmill.tables.kinds import MISSING, grouped_pattern, number_pattern
from patternmill.tables.layout import ROW_NAMES

HEAD_ROWS = 1000
Row = list[str]
_is_number = re.compile(number_pattern(".,")).fullmatch


class Header(NamedTuple):
    names: list[str]
    first_row: int
    """The position of the first row of data."""


def usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of fields, and how many rows have it. Of two as common, the larger wins."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths.items(), key=lambda pair: (pair[0] > 1 or len(widths) == 1, pair[1], pair[0]), default=(0, 0))


def find_header(rows: list[Row], origin: str) -> Header:
    """Pass over titles and empty rows, and name every column that holds something. The cells come trimmed."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{origin} is empty. Pass a file with a header and at least one row.")
    width, _ = usual_width(rows)
    body = [rows[at] for at in filled[len(filled) // 2 :]]
    used = sum(any(row[at] for row in body if at < len(row)) for at in range(width))
    top = next((at for at in filled if not _is_title(rows, at, used)), filled[0])
    header, body = rows[top], [row for row in rows[top + 1 :] if any(row)]
    if _is_data(header, body):
        return Header(_name_the_rest([""] * width, [header, *body], "column1"), top)
    if body and all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body):
        header = ["", *header] if len({row[0] for row in body}) == len(body) else header
    return Header(_name_the_rest(header, body, ROW_NAMES), top + 1)


def _is_title(rows: list[Row], at: int, used: int) -> bool:
    """Whether a row has too few cells to name the `used` columns. One short is how R writes a header."""
    row = rows[at]
    cells = sum(map(bool, row))
    if cells >= used or (cells == used - 1 and not row[0]):
        return False
    below, further = rows[at + 1] if at + 1 < len(rows) else [], rows[at + 2 :]
    if not any(below) or row[0].startswith(("#", "!")):
        return True
    if len(row) == cells == used - 1 and (has_number(below) or _recurs(below, further)):
        return False
    return 2 * cells <= used or (not has_number(below) and any(map(has_number, further)))


def _recurs(row: Row, body: list[Row]) -> bool:
    """Whether one of the row's words comes again in its column, as a category does and a column's name does not."""
    words = [(at, cell) for at, cell in enumerate(row) if cell and not _is_number(cell)]
    return any(other[at : at + 1] == [cell] for at, cell in words for other in body)


def has_number(row: Row) -> bool:
    return any(map(_is_number, row))


def _is_data(first: Row, body: list[Row]) -> bool:
    """Whether a file has no header. Numbers can be names too, such as years, wavelengths or sample numbers."""
    if not body or not has_number(first):
        return False
    if any(
        _is_number(below) and not _is_number(cell) and cell not in MISSING["number"]
        for cell, below in zip(first, body[0], strict=False)
    ):
        return False
    numbers = [float(cell.replace(",", ".")) for cell in first if _is_number(cell)]
    steps = {later > earlier for earlier, later in pairwise(numbers)}
    unordered = len(steps) > 1 and not all(map(float.is_integer, numbers))
    return unordered or len(set(numbers)) < len(numbers) or _recurs(first, body)


def find_decimal(rows: list[Row], likelier: str) -> str:
    """The mark under which more cells are numbers. `likelier` settles a tie over cells such as `1,234`."""
    cells = from_strings([cell for row in rows for cell in row if "," in cell or "." in cell])
    point, comma = (matches(cells, f"\N{MINUS SIGN}?{number_pattern(mark)}|{grouped_pattern(mark)}") for mark in ".,")
    if point.sum() != comma.sum():
        return "." if point.sum() > comma.sum() else ","
    return likelier if matches(cells, r"[+-]?\d+,\d+").any() else ""


def _name_the_rest(header: Row, body: list[Row], first_name: str) -> list[str]:
    names = list(header)
    for at, name in enumerate(header):
        if not name and any(row[at] for row in body if at < len(row)):
            names[at] = f"column{at + 1}" if any(names[:at]) else first_name
    return names
