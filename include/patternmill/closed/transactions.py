"""The transposed table (the paper's Fig. 1b): for each item, the rows that hold it."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

import numpy as np
from msgspec import Struct

from patternmill.closed.bits import Bits, Relation, words_for
from patternmill.closed.catalog import Catalog
from patternmill.closed.lists import Lists

ALWAYS_DENSE = 512  # with no more rows than this, tidlists are bit masks however sparse they are


class Transactions(Struct):
    """`spread[n]` is how many items have n rows, those that were dropped as infrequent included."""

    rows_of: Relation
    catalog: Catalog
    spread: np.ndarray

    @classmethod
    def of(cls, rows_of: Relation, n_rows: int, features: list[Any] | None) -> Self:
        """One item for each feature."""
        supports = rows_of.lengths()
        return cls(rows_of, Catalog.plain(n_rows, features, supports), np.bincount(supports, minlength=n_rows + 1))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The items of several tables over the same rows."""
        catalog = Catalog.join([part.catalog for part in parts])
        spread = reduce(np.add, (part.spread for part in parts))
        return cls(_in_best_form([part.rows_of for part in parts], catalog), catalog, spread)

    def take(self, items: np.ndarray) -> "Transactions":
        catalog = self.catalog.take(items)
        return Transactions(_in_best_form([self.rows_of.take(items)], catalog), catalog, self.spread)

    def frequent(self, min_count: int) -> "Transactions":
        return self.take(np.flatnonzero(self.catalog.supports >= min_count))

    def cells(self, items: np.ndarray) -> np.ndarray:
        """Which rows hold each of the items, as booleans of shape (items, rows)."""
        words = Bits.of(self.rows_of.take(items), self.catalog.n_rows).words
        return np.unpackbits(words.view(np.uint8), axis=1, count=self.catalog.n_rows, bitorder="little").view(bool)

    def describe_spread(self) -> str:
        reached = np.cumsum(self.spread[1:])
        if not reached[-1]:
            return f"{self.catalog.n_rows:,} rows, and no items."
        least, *quartiles, most = (np.searchsorted(reached, np.maximum(1, reached[-1] * np.arange(5) / 4)) + 1).tolist()
        middle = ", ".join(f"{rows:,}" for rows in quartiles)
        sizes = f"{self.catalog.n_rows:,} rows, {reached[-1]:,} items."
        return f"{sizes} An item is in {least:,} to {most:,} rows (quartiles {middle})."


def _in_best_form(parts: Sequence[Relation], catalog: Catalog) -> Relation:
    """Bits, unless they would take more than twice the room of lists."""
    n_rows, supports = catalog.n_rows, catalog.supports
    if n_rows <= ALWAYS_DENSE or len(supports) * words_for(n_rows) <= supports.sum():
        return Bits.join([Bits.of(part, n_rows) for part in parts])
    return Lists.join([part.lists() for part in parts])
