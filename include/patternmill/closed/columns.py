"""From the columns of a table to items: bins of numbers, categories, and booleans."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct, structs

from patternmill.closed.bits import Bits, bit, words_for
from patternmill.closed.lists import Lists
from patternmill.closed.options import BINS, Options
from patternmill.closed.transactions import Transactions
from patternmill.compiled import kernel
from patternmill.discretize.binning import choose_cuts
from patternmill.errors import InputError
from patternmill.tables.arrays import to_codes, to_numbers, to_numpy


class Cells(Struct, tag=True):
    """Some rows of some columns of one kind. `values` is (columns, rows): numbers, booleans, or codes of `words`."""

    names: list[Any]
    values: np.ndarray
    words: list[str]

    @classmethod
    def of(cls, names: Sequence[Any], columns: Sequence[pa.Array], kind: str) -> "Cells":
        """Text comes one column at a time."""
        if kind in ("text", "label"):
            codes, words = to_codes(columns[0])
            return cls(list(names), codes[None], words)
        values = [to_numbers(column) if kind == "number" else to_numpy(column, bool) for column in columns]
        return cls(list(names), np.stack(values), [])

    @classmethod
    def join(cls, parts: Sequence["Cells"]) -> "Cells":
        """The rows of all parts in turn, with the words in alphabetical order."""
        words = sorted({word for part in parts for word in part.words})
        codes = {word: code for code, word in enumerate(words)}
        values = [
            np.array([*map(codes.get, part.words), -1], np.int32)[part.values] if words else part.values
            for part in parts
        ]
        return cls(parts[0].names, np.concatenate(values, axis=1), words)

    def texts(self) -> list[str | None]:
        return [self.words[code] if code >= 0 else None for code in self.values[0].tolist()]

    def items(self, options: Options) -> Transactions:
        """The frequent items of whole columns. A missing value gives no item."""
        n_rows = self.values.shape[1]
        if self.values.dtype == np.int32:
            found = _categories(self.names[0], self.values[0], self.words)
        elif self.values.dtype == bool or options.binning == "onehot":
            found = Transactions.of(Bits.of_booleans(self._flags()), n_rows, self.names)
        else:
            found = _intervals(self.names, self.values, options)
        return found.frequent(options.least_count(n_rows))

    def _flags(self) -> np.ndarray:
        if not is_onehot(self.values):
            name = next(name for name, values in zip(self.names, self.values, strict=True) if not is_onehot(values))
            raise InputError(f"Column {name!r} holds more than 0 and 1, so the data is not one-hot. Pass bins={BINS}.")
        return self.values == 1


def is_onehot(values: np.ndarray) -> bool:
    return all(((part == 0) | (part == 1) | (part != part)).all() for part in (values[:1], values))


def with_binning_for(options: Options, numbers: np.ndarray) -> Options:
    return structs.replace(options, binning="onehot") if options.may_be_onehot and is_onehot(numbers) else options


def column_groups(kinds: Mapping[Any, str], size: int) -> list[list[Any]]:
    """The columns in order, in runs of at most `size` that one `Cells` can hold."""
    groups: list[list[Any]] = []
    for kind, run in groupby(kinds, kinds.__getitem__):
        names, step = list(run), size if kind in ("number", "boolean") else 1
        groups += [names[at : at + step] for at in range(0, len(names), step)]
    return groups


def _categories(name: Any, codes: np.ndarray, words: list[str]) -> Transactions:
    rows_of = Lists.singles(codes).where(codes >= 0).transposed(len(words))
    found = Transactions.of(rows_of, len(codes), [name])
    numbers = found.catalog.feature
    found.catalog = structs.replace(found.catalog, categories=words, category=numbers, feature=np.zeros_like(numbers))
    return found


def _intervals(names: list[Any], values: np.ndarray, options: Options) -> Transactions:
    values = np.require(values, np.float64, ["C", "W"])
    if np.isinf(values).any():
        name = names[np.isinf(values).any(axis=1).argmax()]
        raise InputError(
            f"Column {name!r} holds an infinite value. Replace it by a number, or by NaN if it is missing."
        )
    cuts = choose_cuts(values, options.binning, options.bins or BINS, options.z_threshold)
    words = _bin(values, np.ascontiguousarray(cuts), words_for(values.shape[1]))
    if options.binning == "zscore":
        words[:, 1] = 0  # an ordinary level of expression is no item
    found = Transactions.of(Bits(words.reshape(-1, words.shape[2])), values.shape[1], names)
    bounds = np.empty((*words.shape[:2], 2))
    bounds[:, 0, 0], bounds[:, 1:, 0], bounds[:, :-1, 1], bounds[:, -1, 1] = -np.inf, cuts, cuts, np.inf
    feature = found.catalog.feature // words.shape[1]
    found.catalog = structs.replace(found.catalog, feature=feature, bounds=bounds.reshape(-1, 2))
    return found


@kernel
def _bin(values: np.ndarray, cuts: np.ndarray, n_words: int) -> np.ndarray:
    """The rows in each bin of each feature, as bits of shape (features, bins, words)."""
    words = np.zeros((len(values), cuts.shape[1] + 1, n_words), np.uint64)
    bins = np.empty(values.shape[1], np.uint64)
    for feature in range(len(values)):
        bins[:] = 0
        for cut in cuts[feature]:
            for row in range(len(bins)):
                bins[row] += np.uint64(cut < values[feature, row])
        for row in range(len(bins)):
            if not np.isnan(values[feature, row]):
                words[feature, bins[row], row >> 6] |= bit(row)
    return words
