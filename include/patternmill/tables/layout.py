"""What the head of one file says about the rest of it."""

from collections import Counter

import msgspec

from patternmill.errors import InputError
from patternmill.tables.kinds import Kind

MAX_COLUMNS = 250_000
ROW_NAMES = "row_names"
"""The name given to a first column that has none, as R and pandas write their row names."""


class Layout(msgspec.Struct, frozen=True, omit_defaults=True):
    url: str
    size: int
    format: str
    names: list[str] = []
    """Every field of a record. An empty name marks an empty column, which is left out."""
    declared: dict[str, Kind] = {}
    """The kinds that the file itself states."""
    encoding: str | None = None
    """Set for text that must be recoded on the way in; `None` for UTF-8 whose lines end in LF or CRLF."""
    offset: int = 0
    """The bytes of text, as UTF-8, before the first record. In a workbook, the rows."""
    delimiter: str = ","
    decimal: str = "."
    """Empty if the head leaves it open whether `1,234` is about one or about a thousand."""
    defaults: list[str] = []
    """In a sparse format, each column's value where a record leaves it out."""


def check_width(names: list[str], origin: str) -> None:
    if len(names) > MAX_COLUMNS:
        problem = f"{origin} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}."
        raise InputError(f"{problem} Store it transposed, or as baskets.")


def check_names(names: list[str], origin: str) -> None:
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InputError(f"{origin} has {count} columns named {name[:60]!r}. Give each column its own name.")
