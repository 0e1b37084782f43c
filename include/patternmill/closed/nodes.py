"""Nodes of the search that wait to be expanded, and the sync job's work on them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from patternmill.closed.lists import Lists


class Nodes(Struct):
    """A node is its closure and its pivot; its table is rebuilt from those, and `sizes` says how long it was.

    A point that the node passed over is written `~point`. Only the paper's pruning lets such a node live.
    """

    closures: Lists
    pivots: np.ndarray
    sizes: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Nodes"]) -> "Nodes":
        pivots = np.concatenate([np.zeros(0, np.int32), *(part.pivots for part in parts)])
        sizes = np.concatenate([np.zeros(0, np.int64), *(part.sizes for part in parts)])
        return cls(Lists.join([part.closures for part in parts]), pivots, sizes)

    def __len__(self) -> int:
        return len(self.pivots)

    def take(self, indices: np.ndarray) -> "Nodes":
        return Nodes(self.closures.take(indices), self.pivots[indices], self.sizes[indices])

    def between(self, first: int, last: int) -> "Nodes":
        return Nodes(self.closures.between(first, last), self.pivots[first:last], self.sizes[first:last])

    def chosen(self) -> Lists:
        return self.closures.where(self.closures.values >= 0)

    def points(self) -> Lists:
        """Each closure, whichever way it was reached."""
        return Lists(self.closures.starts, np.maximum(self.closures.values, ~self.closures.values))

    def deal(self, hands: int) -> list["Nodes"]:
        """Shares of about equal work, the largest tables first in each. Some may be empty."""
        order, place = np.argsort(-self.sizes, kind="stable"), np.arange(len(self)) % (2 * hands)
        hand = np.minimum(place, 2 * hands - 1 - place)
        return [self.take(order[hand == number]) for number in range(hands)]

    def partitions(self, count: int) -> np.ndarray:
        """A number below `count` for each node, equal for equal closures."""
        points = self.points()
        return points.sums((points.values.astype(np.int64) + 1) ** 2 % 1_000_003) % count

    def eldest(self) -> tuple[np.ndarray, np.ndarray]:
        """For each node, the index of the first in this list with its closure, and of the first in depth-first order.

        Two nodes with one closure part ways at a point that the elder chose and the younger passed over.
        """
        points, starts = self.points().values.tobytes(), self.closures.starts.tolist()
        passed = (self.closures.values < 0).tobytes()
        groups: dict[bytes, int] = {}
        best: dict[int, tuple[bytes, int]] = {}
        firsts = []
        for index, (start, end) in enumerate(pairwise(starts)):
            first = groups.setdefault(points[4 * start : 4 * end], index)
            firsts.append(first)
            rank = passed[start:end], index
            best[first] = min(best.get(first, rank), rank)
        return np.array(firsts, np.int64), np.array([best[first][1] for first in firsts], np.int64)
