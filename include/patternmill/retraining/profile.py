"""How a table's values are spread, in a bounded size, from one pass over its blocks.

A profile depends on the rows alone: not on their order, nor on how they were split into blocks.
"""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from typing import Self

import numpy as np
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from patternmill.mrac.rows import Rows, Words

MOST_BUCKETS = 1024
HASHED_GROUPS = 64
_MAGNITUDE = 2**63 - 1


class Histogram(Struct, frozen=True, tag=True):
    """A number's bucket is its bits without the last `shift`, which is the least that leaves `MOST_BUCKETS`.

    So no range has to be known beforehand, and a column of few distinct numbers is counted exactly.
    """

    shift: int
    buckets: list[int]
    counts: list[int]
    missing: int

    @classmethod
    def of(cls, numbers: np.ndarray) -> "Histogram":
        present = numbers[~np.isnan(numbers)] + 0.0  # adding 0 turns -0 into 0
        keys = np.sort(_in_order(present.view(np.int64)))
        return _bounded(0, keys, np.ones(len(keys), np.int64), len(numbers) - len(present))

    def plus(self, other: "Histogram") -> "Histogram":
        shift = max(self.shift, other.shift)
        keys = np.concatenate([self.buckets_at(shift), other.buckets_at(shift)])
        order = np.argsort(keys)
        counts = np.array(self.counts + other.counts, np.int64)
        return _bounded(shift, keys[order], counts[order], self.missing + other.missing)

    def buckets_at(self, shift: int) -> np.ndarray:
        return np.array(self.buckets, np.int64) >> (shift - self.shift)

    def quantile(self, share: float) -> float:
        """Interpolated inside its bucket. The column must have a number."""
        ends = np.cumsum(self.counts)
        place = int(np.searchsorted(ends, share * ends[-1]))
        inside = 1 - (ends[place] - share * ends[-1]) / self.counts[place]
        key = (self.buckets[place] << self.shift) + int(inside * (2**self.shift - 1))
        return float(_in_order(np.array([key])).view(np.float64)[0])


class Categories(Struct, frozen=True, tag=True):
    """Rows by word or, once there are over `MOST_BUCKETS` words, by the group that a word's hash names."""

    counts: dict[str, int]
    missing: int
    hashed: bool = False

    @classmethod
    def of(cls, words: Words) -> "Categories":
        counts = words.counts(np.ones(len(words.index)))
        return Categories(counts, len(words.index) - sum(counts.values()))._bounded()

    def plus(self, other: "Categories") -> "Categories":
        first, second = self.alike(other)
        counts = dict(Counter(first.counts) + Counter(second.counts))
        return Categories(counts, self.missing + other.missing, first.hashed)._bounded()

    def alike(self, other: "Categories") -> tuple["Categories", "Categories"]:
        """Both by word, or both by group."""
        return (self._grouped(), other._grouped()) if self.hashed or other.hashed else (self, other)

    def _bounded(self) -> "Categories":
        return self._grouped() if len(self.counts) > MOST_BUCKETS else self

    def _grouped(self) -> "Categories":
        if self.hashed:
            return self
        groups: Counter[str] = Counter()
        for word, count in self.counts.items():
            groups[str(xxh3_64_intdigest(word.encode()) % HASHED_GROUPS)] += count
        return Categories(dict(groups), self.missing, hashed=True)


class Profile(Struct, frozen=True):
    rows: int = 0
    numbers: dict[str, Histogram] = {}
    words: dict[str, Categories] = {}
    classes: Categories = Categories({}, 0)

    @classmethod
    def of(cls, rows: Rows) -> Self:
        return cls(
            len(rows),
            {name: Histogram.of(column) for name, column in rows.numbers.items()},
            {name: Categories.of(column) for name, column in rows.words.items()},
            Categories.of(rows.labels),
        )

    @classmethod
    def merged(cls, profiles: Iterable["Profile"]) -> "Profile":
        return reduce(Profile.plus, profiles, cls())

    def plus(self, other: "Profile") -> "Profile":
        if not (self.rows and other.rows):
            return self if self.rows else other
        return Profile(
            self.rows + other.rows,
            {name: column.plus(other.numbers[name]) for name, column in self.numbers.items()},
            {name: column.plus(other.words[name]) for name, column in self.words.items()},
            self.classes.plus(other.classes),
        )


def _in_order(bits: np.ndarray) -> np.ndarray:
    """Turns the bits of floats into integers that sort as the floats do, and back."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


def _bounded(shift: int, keys: np.ndarray, counts: np.ndarray, missing: int) -> Histogram:
    """From sorted keys. Two neighbours fall together once every bit in which they differ is dropped."""
    if not len(keys):
        return Histogram(shift, [], [], missing)
    differences = (keys[1:] ^ keys[:-1]).view(np.uint64)
    if np.count_nonzero(differences) >= MOST_BUCKETS:
        more = int(np.partition(differences, -MOST_BUCKETS)[-MOST_BUCKETS]).bit_length()
        shift, keys = shift + more, keys >> more
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    return Histogram(shift, keys[starts].tolist(), np.add.reduceat(counts, starts).tolist(), missing)
