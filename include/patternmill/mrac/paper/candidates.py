"""Rules in bulk, as arrays, and their rank (section 3.2 of the paper)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct


class Candidates(Struct):
    """`items[rule]` holds item numbers in rising order, padded on the right with -1. It is int32, the rest int64."""

    items: np.ndarray
    labels: np.ndarray
    counts: np.ndarray
    lhs_counts: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rules: np.ndarray | slice) -> "Candidates":
        return Candidates(self.items[rules], self.labels[rules], self.counts[rules], self.lhs_counts[rules])

    def ranked(self) -> "Candidates":
        """By falling confidence, then falling count, then rising length; then by items and label."""
        lengths = np.count_nonzero(self.items >= 0, axis=1)
        keys = (self.labels, *self.items.T[::-1], lengths, -self.counts, -self.counts / self.lhs_counts)
        return self.take(np.lexsort(keys))

    @classmethod
    def concatenate(cls, parts: Sequence["Candidates"]) -> Self:
        longest = max((part.items.shape[1] for part in parts), default=1)
        items, first = np.full((sum(map(len, parts)), longest), -1, np.int32), 0
        for part in parts:
            items[first : first + len(part), : part.items.shape[1]] = part.items
            first += len(part)
        columns = ([getattr(part, name) for part in parts] for name in ("labels", "counts", "lhs_counts"))
        return cls(items, *(np.concatenate([np.empty(0, np.int64), *column]) for column in columns))
