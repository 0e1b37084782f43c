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
        known = self._having(list(kinds), parameter)
        for name, kind in kinds.items():
            if kind not in ARROW_TYPES:
                raise InputError(f"kinds[{name!r}]={kind!r} is not a kind. Pass one of {', '.join(ARROW_TYPES)}.")
        return msgspec.structs.replace(known, kinds={**known.kinds, **kinds})

    def select(self, names: Iterable[str], parameter: str = "column") -> Self:
        """Only these columns, in this order."""
        names = list(names)
        known = self._having(names, parameter)
        return msgspec.structs.replace(known, kinds={name: known.kinds[name] for name in names})

    def drop(self, names: Iterable[str], parameter: str = "ignore") -> Self:
        dropped = set(self.select(names, parameter).kinds)
        return self.select(name for name in self.kinds if name not in dropped)

    def _widened(self, names: list[str]) -> Self:
        """With those of the named columns that are implied though not stored."""
        return self

    def _having(self, names: list[str], parameter: str) -> Self:
        known = self._widened(names)
        for name in names:
            if name not in known.kinds:
                raise InputError(f"{parameter}={name!r} is not a column of the data. {self._hint(str(name))}")
        return known

    def _hint(self, name: str) -> str:
        known = {column.casefold(): column for column in self.kinds}
        if close := difflib.get_close_matches(name.casefold(), known, n=1, cutoff=0.7):
            return f"Did you mean {known[close[0]]!r}?"
        shown = [repr(column[:40]) for column in self.names]
        return f"Its columns are {', '.join(shown if len(shown) <= 10 else [*shown[:6], '...', *shown[-3:]])}."
