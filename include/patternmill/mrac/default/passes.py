"""Passes over the whole table. Each gives whole numbers for a block, so their sum is the same for any blocks."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from patternmill.mrac.default.fitting import scores_of
from patternmill.mrac.default.sums import Matcher, bitset_of, gather, softmax
from patternmill.mrac.default.terms import Terms
from patternmill.mrac.encoding import Block

STEP_SHARES = (0.0, 0.25, 0.5, 1.0)
_ROWS_AT_ONCE = 16_384
_WORST_LOSS = 32.0


def fixed_point(total: int) -> float:
    """The factor that makes a row's loss or residual a whole number whose sum over `total` rows fits 63 bits."""
    return 2.0 ** min(30, 57 - total.bit_length())


class Counts(Struct, frozen=True, tag=True):
    """`[(lhs_count, count), term]`."""

    terms: Terms

    def of(self, block: Block) -> np.ndarray:
        counts, by_class = np.zeros((2, len(self.terms)), np.int64), self.terms.by_class()
        for part, masks in _matched(self.terms, block):
            for label, members in enumerate(by_class):
                counts[0, members] += gather(masks, members, part.weights)
                hits = masks[members] & bitset_of(part.labels == label)
                counts[1, members] += gather(hits, np.arange(len(members)), part.weights)
        return counts


class Residuals(Struct, frozen=True, tag=True):
    """For each term, its rows with its label less those that the model expects, times `scale`."""

    terms: Terms
    scale: float

    def of(self, block: Block) -> np.ndarray:
        sums, by_class = np.zeros(len(self.terms), np.int64), self.terms.by_class()
        for part, masks in _matched(self.terms, block):
            chances = softmax(scores_of(masks, by_class, self.terms.weights, len(part)))
            for label, members in enumerate(by_class):
                residuals = np.rint(self.scale * ((part.labels == label) - chances[label])).astype(np.int64)
                sums[members] += gather(masks, members, residuals * part.weights)
        return sums


class Losses(Struct, frozen=True, tag=True):
    """The log loss times `scale`, once each of `STEP_SHARES` of `step` is added to the weights."""

    terms: Terms
    step: np.ndarray
    scale: float

    def of(self, block: Block) -> np.ndarray:
        sums, by_class = np.zeros(len(STEP_SHARES), np.int64), self.terms.by_class()
        for part, masks in _matched(self.terms, block):
            scores = scores_of(masks, by_class, self.terms.weights, len(part))
            change = scores_of(masks, by_class, self.step, len(part))
            for place, share in enumerate(STEP_SHARES):
                chances = softmax(scores + share * change)[part.labels, np.arange(len(part))]
                losses = -np.log(np.maximum(chances, np.exp(-_WORST_LOSS)))
                sums[place] += np.rint(self.scale * losses).astype(np.int64) @ part.weights
        return sums


Pass = Counts | Residuals | Losses


def _matched(terms: Terms, block: Block) -> Iterator[tuple[Block, np.ndarray]]:
    """Parts of a block that fit the processor's cache, with their masks."""
    matcher = Matcher(terms.left_sides)
    for first in range(0, len(block), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        part = Block(block.codes[:, rows], block.labels[rows], block.weights[rows].copy())
        yield part, matcher.masks(part.codes)
