"""Choosing a table's columns and their kinds, alike for files and for data in memory."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Self

import msgspec

from patternmill.errors import InputError
from patternmill.tables.kinds import ARROW_TYPES, Kind


class Columns(msgspec.Struct, frozen=True):
    """`parameter`, in each method, is what the user called the names, for the message if one is unknown."""

    kinds: dict[str, Kind]
    """The columns that will be read, in order."""

    @property
    def names(self) -> list[str]:
        return list(self.kinds)

    def typed(self, kinds: Mapping[str, Kind], parameter: str = "column") -> Self:
        """The same columns, with these read as the given kinds."""
        self._require(kinds, parameter)
        for name, kind in kinds.items():
            if kind not in ARROW_TYPES:
                raise InputError(f"kinds[{name!r}]={kind!r} is not a kind. Pass one of {', '.join(ARROW_TYPES)}.")
        return msgspec.structs.replace(self, kinds={**self.kinds, **kinds})

    def select(self, names: Iterable[str], parameter: str = "column") -> Self:
        """Only these columns, in this order."""
        return msgspec.structs.replace(self, kinds={name: self.kinds[name] for name in self._require(names, parameter)})

    def drop(self, names: Iterable[str], parameter: str = "ignore") -> Self:
        dropped = set(self._require(names, parameter))
        return self.select(name for name in self.kinds if name not in dropped)

    def _require(self, names: Iterable[str], parameter: str) -> list[str]:
        names = list(names)
        for name in names:
            if name not in self.kinds:
                raise InputError(f"{parameter}={name!r} is not a column of the data. {self._hint(str(name))}")
        return names

    def _hint(self, name: str) -> str:
        known = {column.casefold(): column for column in self.kinds}
        if close := difflib.get_close_matches(name.casefold(), known, n=1, cutoff=0.7):
            return f"Did you mean {known[close[0]]!r}?"
        shown = [repr(column[:40]) for column in self.names]
        return f"Its columns are {', '.join(shown if len(shown) <= 10 else [*shown[:6], '...', *shown[-3:]])}."
