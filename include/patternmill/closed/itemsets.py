"""A block of closed itemsets."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from patternmill.closed.bits import ONE, Bits, Relation, mixed
from patternmill.closed.lists import Lists
from patternmill.compiled import kernel
from patternmill.tables.arrays import from_numpy, to_numpy

_BLOCK_ROWS = 1 << 22


class Itemsets(Struct):
    """The numbers of each itemset's items and, once asked for, of its rows; both ascending."""

    items: Lists
    counts: np.ndarray
    rows: Lists | None = None

    @classmethod
    def join(cls, blocks: Sequence["Itemsets"]) -> "Itemsets":
        counts = np.concatenate([np.zeros(0, np.int64), *(block.counts for block in blocks)])
        return cls(Lists.join([block.items for block in blocks]), counts)

    @classmethod
    def leading(cls, blocks: Iterable["Itemsets"], k: int) -> "Itemsets":
        """The first k in order, holding few more than that at a time."""
        best = cls.join([])
        for block in blocks:
            best = cls.join([best, block])
            if len(best) > k:
                best = best.take(np.flatnonzero(best.counts >= np.partition(best.counts, -k)[-k]))
            best = best.take(best.order()[:k])
        return best

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, indices: np.ndarray) -> "Itemsets":
        return Itemsets(self.items.take(indices), self.counts[indices])

    def checksum(self) -> int:
        """The sum of a 32-bit hash of each itemset, which is the same in any order and however blocks are cut."""
        return _checksum(self.items.starts, self.items.values, self.counts)

    def order(self) -> np.ndarray:
        """The most rows first, then the most items, then by the items' numbers."""
        content = [None, pa.py_buffer(4 * self.items.starts), pa.py_buffer(self.items.values.astype(">i4"))]
        items = pa.Array.from_buffers(pa.large_binary(), len(self), content)
        size = from_numpy(-(self.counts << 31 | self.items.lengths()))
        keys = pa.RecordBatch.from_arrays([size, items], ["size", "items"])
        return to_numpy(pc.sort_indices(keys, [("size", "ascending"), ("items", "ascending")]), np.int64)

    def with_rows(self, rows_of: Relation) -> Iterator["Itemsets"]:
        """The same itemsets with their rows, in blocks of bounded size."""
        overhead = rows_of.words.shape[1] if isinstance(rows_of, Bits) else 0
        for first, last in cut(self.counts + overhead, _BLOCK_ROWS):
            items = self.items.between(first, last)
            yield Itemsets(items, self.counts[first:last], rows_of.common(items).lists())


def cut(costs: np.ndarray, limit: int) -> Iterator[tuple[int, int]]:
    """Ranges of neighbours that cost about `limit` together."""
    shares = (np.cumsum(costs) - costs) // limit
    return pairwise([*np.flatnonzero(np.diff(shares, prepend=-1)).tolist(), len(costs)])


@kernel
def _checksum(starts: np.ndarray, items: np.ndarray, counts: np.ndarray) -> int:
    total = np.int64(0)
    for itemset in range(len(counts)):
        digest = mixed(ONE, np.uint64(counts[itemset]))
        for place in range(starts[itemset], starts[itemset + 1]):
            digest = mixed(digest, np.uint64(items[place]))
        total += np.int64(digest >> np.uint64(32))
    return int(total)
