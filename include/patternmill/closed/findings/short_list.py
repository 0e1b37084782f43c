"""A few leading itemsets, none a near-duplicate of a better one.

Going down a ranking, an itemset is taken unless it resembles one already taken: they share two thirds of all their
rows, or half of the rows and a quarter of the items of whichever has fewer. The ranking is never held whole: a pass
over the result keeps its best `POOL` candidates, and if they run out before the list is full, another pass brings more.
"""

from typing import NamedTuple

import numpy as np

from patternmill.closed.itemsets import Itemsets
from patternmill.closed.lists import Lists

LENGTH = 20
POOL = 2000


class Pattern(NamedTuple):
    items: np.ndarray
    rows: np.ndarray | None
    count: int  # type: ignore[assignment]
    rank: tuple[float, ...]
    """Lower is better."""


class ShortList:
    def __init__(self, length: int = LENGTH, pool: int = POOL) -> None:
        self.taken: list[Pattern] = []
        self.complete = False
        self._length, self._room = length, pool
        self._pool: list[Pattern] = []
        self._floor: tuple[float, ...] | None = None

    def offer(self, block: Itemsets, keys: list[np.ndarray]) -> None:
        """Consider a block, ranked by `keys`: the first key decides, and lower is better."""
        ranks = np.column_stack([*keys, _tie_breaker(block.items)])
        hopeful = np.arange(len(ranks)) if self._floor is None else np.flatnonzero(_before(ranks, self._floor))
        for pattern in self.taken:
            hopeful = hopeful[~_resemble(block, hopeful, pattern)]
        for at in hopeful[np.lexsort(ranks[hopeful].T[::-1])[: self._room]]:
            rows = None if block.rows is None else block.rows.at(at).copy()
            self._pool.append(
                Pattern(block.items.at(at).copy(), rows, int(block.counts[at]), tuple(ranks[at].tolist()))
            )
        if len(self._pool) >= self._room:
            self._pool = sorted(self._pool, key=lambda pattern: pattern.rank)[: self._room]
            self._floor = self._pool[-1].rank

    def end_pass(self) -> None:
        pool = sorted(self._pool, key=lambda pattern: pattern.rank)
        block, left = as_block(pool), np.arange(len(pool))
        while len(left) and len(self.taken) < self._length:
            self.taken.append(pool[left[0]])
            left = left[~_resemble(block, left, self.taken[-1])]
        self.complete = self._floor is None or len(self.taken) == self._length
        self._pool, self._floor = [], None


def as_block(patterns: list[Pattern]) -> Itemsets:
    def laid_out(lists: list[np.ndarray]) -> Lists:
        return Lists.of_lengths(np.array([len(part) for part in lists], np.int64), np.concatenate([*lists, []]))

    rows = [pattern.rows for pattern in patterns if pattern.rows is not None]
    counts = np.array([pattern.count for pattern in patterns], np.int64)
    items = laid_out([pattern.items for pattern in patterns])
    return Itemsets(items, counts, laid_out(rows) if len(rows) == len(patterns) else None)


def _tie_breaker(items: Lists) -> np.ndarray:
    """A hash of each itemset, so that the order does not depend on how the result was cut into blocks."""
    mixed = (items.values.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.add.reduceat(mixed, items.starts[:-1]) >> np.uint64(12)


def _before(ranks: np.ndarray, floor: tuple[float, ...]) -> np.ndarray:
    deciding = (ranks != floor).argmax(axis=1)
    return ranks[np.arange(len(ranks)), deciding] < np.array(floor)[deciding]


def _resemble(block: Itemsets, chosen: np.ndarray, pattern: Pattern) -> np.ndarray:
    if block.rows is None or pattern.rows is None:
        return _overlap(block.items.take(chosen), pattern.items)[0] >= 1 / 2
    of_fewer, of_both = _overlap(block.rows.take(chosen), pattern.rows)
    alike = of_fewer >= 1 / 2
    alike[alike] = _overlap(block.items.take(chosen[alike]), pattern.items)[0] >= 1 / 4
    return alike | (of_both >= 2 / 3)


def _overlap(lists: Lists, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each list shares with the other, as a part of the shorter one and as a part of their union."""
    shared, lengths = lists.sums(np.isin(lists.values, other, kind="table")), lists.lengths()
    return shared / np.minimum(lengths, len(other)), shared / (lengths + len(other) - shared)
