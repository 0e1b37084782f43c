"""Which rows a rule matches: one bitset for each item, and their AND for a left side.

Row r is bit `r % 64` of word `r // 64`. Bits past the last row are 0.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from patternmill.compiled import kernel
from patternmill.mrac.features import Item


class LeftSides(NamedTuple):
    """Left side i is the rows `members[starts[i]:starts[i + 1]]` of `items`, whose columns are an `Item`'s fields."""

    items: np.ndarray
    members: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, left_sides: Iterable[Sequence[Item]]) -> Self:
        places: dict[Item, int] = {}
        members, starts = [], [0]
        for left_side in left_sides:
            members += [places.setdefault(item, len(places)) for item in left_side]
            starts.append(len(members))
        return cls(np.array(list(places), np.int64).reshape(-1, 4), np.array(members, np.int64), np.array(starts))


@kernel
def item_bitsets(codes: np.ndarray, items: np.ndarray) -> np.ndarray:
    """uint64 `[item, word]` from `codes[feature, row]` and int64 `items[item, (feature, low, high, negated)]`."""
    rows = codes.shape[1]
    words = (rows + 63) // 64
    bitsets = np.empty((len(items), words), np.uint64)
    flags = np.zeros(64 * words, np.uint8)
    eight_flags, packed = flags.view(np.uint64), bitsets.view(np.uint8)
    for item in range(len(items)):
        column, negated = codes[items[item, 0]], items[item, 3] != 0
        low, high = np.uint16(items[item, 1]), np.uint16(items[item, 2])
        for row in range(rows):
            flags[row] = ((low <= column[row]) & (column[row] <= high)) != negated
        for byte in range(8 * words):
            # The product gathers the lowest bits of eight bytes in its top byte.
            packed[item, byte] = (eight_flags[byte] * np.uint64(0x0102040810204080)) >> np.uint64(56)
    return bitsets


@kernel
def match(left_sides: LeftSides, rule: int, bitsets: np.ndarray, matched: np.ndarray) -> None:
    """Write the rows that a left side matches into the bitset `matched`."""
    first = left_sides.starts[rule]
    item = left_sides.members[first]
    for word in range(len(matched)):
        matched[word] = bitsets[item, word]
    for place in range(first + 1, left_sides.starts[rule + 1]):
        item = left_sides.members[place]
        for word in range(len(matched)):
            matched[word] &= bitsets[item, word]
