"""An item's conditional table: the rows that hold it, laid out so that a count is an AND and a popcount.

The rows of one word of a bitset share their class and their weight. So equal rows stay merged, which is the saving of
the paper's FP-tree.
"""

from typing import NamedTuple, Self

import numpy as np

from patternmill.compiled import kernel, lowest_bit
from patternmill.mrac.encoding import Block
from patternmill.mrac.matching import item_bitsets

_WORD = 64
_STRETCH = 2048
_WORTH_A_WORD = 32  # rows of one weight


class Conditional(NamedTuple):
    """`codes[feature, row]`, padded with rows of missing values; and the class and the row weight of each word.

    Only the codes of `features` are filled in.
    """

    codes: np.ndarray
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def count_items(self, firsts: np.ndarray, label: int) -> np.ndarray:
        """Each item number's weight among the rows of one class."""
        first, end = np.searchsorted(self.labels, [label, label + 1])
        return _count_words(self.codes, self.features, self.weights, firsts, first, end)


class Strata(NamedTuple):
    """Rows in strata of one class and one weight. Stratum i is the rows before `ends[i]` and from `ends[i - 1]`."""

    codes: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, blocks: list[Block]) -> Self:
        block = Block.concatenate(blocks)
        if block.weights.sum() > 1.1 * len(block):  # rows repeat within blocks, so they will across blocks
            block = block.merged()
        rows, weights = _split_rare_weights(block.weights)
        labels = block.labels[rows]
        order = np.argsort(labels, kind="stable")
        rows, labels, weights = rows[order], labels[order], weights[order]
        ends = np.flatnonzero(np.r_[(labels[1:] != labels[:-1]) | (weights[1:] != weights[:-1]), True])
        codes = _gather(block.codes, np.arange(len(block.codes)), rows)
        return cls(codes, ends + 1, labels[ends].astype(np.int64), weights[ends])

    def conditional(self, item: np.ndarray, features: np.ndarray) -> Conditional:
        """`item` has the fields of an `Item`."""
        holders = item_bitsets(self.codes, item.reshape(1, -1))[0]
        rows, strata = _list_rows(holders, self.ends)
        return Conditional(_gather(self.codes, features, rows), features, self.labels[strata], self.weights[strata])


def _split_rare_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their weights, by rising weight. A weight that few rows have is split into powers of two."""
    heavy = np.flatnonzero(weights > 1)
    _, group, sizes = np.unique(weights[heavy], return_inverse=True, return_counts=True)
    common, rare = heavy[sizes[group] >= _WORTH_A_WORD], heavy[sizes[group] < _WORTH_A_WORD]
    places, bits = np.nonzero(weights[rare, None] >> np.arange(63) & 1)
    rows, parts = np.concatenate([common, rare[places]]), np.concatenate([weights[common], 1 << bits])
    order, single = np.argsort(parts), np.flatnonzero(weights == 1)
    return np.concatenate([single, rows[order]]), np.concatenate([np.ones_like(single), parts[order]])


@kernel
def _list_rows(holders: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of a bitset, with -1 to fill each stratum's last word; and the stratum of each word."""
    rows = np.empty(_WORD * (len(holders) + len(ends)), np.int64)
    strata = np.empty(len(holders) + len(ends), np.int64)
    filled, stratum = 0, 0
    for word in range(len(holders) + 1):
        bits = holders[word] if word < len(holders) else np.uint64(1)  # a row past the end closes the last stratum
        while bits:
            row = _WORD * word + lowest_bit(bits)
            bits &= bits - np.uint64(1)
            while stratum < len(ends) and row >= ends[stratum]:
                stratum += 1
                while filled % _WORD:
                    rows[filled] = -1
                    filled += 1
            if stratum < len(ends):
                rows[filled], strata[filled // _WORD] = row, stratum
                filled += 1
    return rows[:filled], strata[: filled // _WORD]


@kernel
def _gather(codes: np.ndarray, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Row -1 is all missing. The rows go by stretches that stay in the processor's cache for all features."""
    gathered = np.empty((len(codes), len(rows)), codes.dtype)
    for first in range(0, len(rows), _STRETCH):
        stretch = rows[first : first + _STRETCH]
        padded = False
        for row in stretch:
            padded |= row < 0
        for feature in features:
            source, target = codes[feature], gathered[feature, first : first + _STRETCH]
            for place in range(len(stretch)):
                target[place] = 0 if padded and stretch[place] < 0 else source[np.uint64(stretch[place])]
    return gathered


@kernel
def _count_words(
    codes: np.ndarray, features: np.ndarray, weights: np.ndarray, firsts: np.ndarray, first: int, end: int
) -> np.ndarray:
    counts = np.zeros(firsts[-1], np.int64)
    for feature in features:
        column, tally = codes[feature], counts[firsts[feature] :]
        for word in range(first, end):
            weight, start = weights[word], np.uint64(_WORD * word)
            for bit in range(_WORD):
                tally[column[start + np.uint64(bit)]] += weight
    return counts
