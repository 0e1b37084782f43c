"""Sums over the rows of bitsets. `masks[rule, word]` holds the rows that each rule matches."""

import math
from collections.abc import Sequence

import numpy as np

from patternmill.compiled import kernel, lowest_bit, popcount
from patternmill.mrac.features import Item
from patternmill.mrac.matching import LeftSides, item_bitsets, match

_LEVELS = 32


def bitset_of(flags: np.ndarray) -> np.ndarray:
    return np.packbits(np.pad(flags, (0, -len(flags) % 64)), bitorder="little").view(np.uint64)


class Matcher:
    """Finds the masks of some left sides. An empty one, which stands for an intercept, matches every row."""

    def __init__(self, left_sides: Sequence[Sequence[Item]]) -> None:
        self._left_sides = LeftSides.of(left_sides)

    def masks(self, codes: np.ndarray) -> np.ndarray:
        bitsets = item_bitsets(np.ascontiguousarray(codes), self._left_sides.items)
        return _match_all(self._left_sides, bitsets, bitset_of(np.ones(codes.shape[1], bool)))


@kernel
def _match_all(left_sides: LeftSides, bitsets: np.ndarray, every_row: np.ndarray) -> np.ndarray:
    masks = np.empty((len(left_sides.starts) - 1, len(every_row)), np.uint64)
    for rule in range(len(masks)):
        if left_sides.starts[rule] < left_sides.starts[rule + 1]:
            match(left_sides, rule, bitsets, masks[rule])
        else:
            for word in range(len(every_row)):
                masks[rule, word] = every_row[word]
    return masks


@kernel
def gather(masks: np.ndarray, rules: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each of `rules`, the sum of its rows' `values`."""
    sums = np.zeros(len(rules), values.dtype)
    for place, rule in enumerate(rules):
        total = sums[place]
        for word in range(masks.shape[1]):
            rows = masks[rule, word]
            while rows:
                total += values[np.uint64(64 * word + lowest_bit(rows))]
                rows &= rows - np.uint64(1)
        sums[place] = total
    return sums


@kernel
def spread(masks: np.ndarray, rules: np.ndarray, amounts: np.ndarray, values: np.ndarray) -> None:
    """For each of `rules`, add its amount to its rows' `values`."""
    for place, rule in enumerate(rules):
        amount = amounts[place]
        for word in range(masks.shape[1] if amount else 0):
            rows = masks[rule, word]
            while rows:
                values[np.uint64(64 * word + lowest_bit(rows))] += amount
                rows &= rows - np.uint64(1)


@kernel
def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities `[class, row]`. A row's result does not depend on its place, as it may in vectorized code."""
    shares = np.empty_like(scores)
    for row in range(scores.shape[1]):
        highest, total = -math.inf, 0.0
        for label in range(len(scores)):
            highest = max(highest, scores[label, row])
        for label in range(len(scores)):
            shares[label, row] = math.exp(scores[label, row] - highest)
            total += shares[label, row]
        for label in range(len(scores)):
            shares[label, row] /= total
    return shares


def overlaps(masks: np.ndarray, rules: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each pair of `rules`, about the sum of the positive `values` of the rows that both match.

    Rows are regrouped so that the 64 of a word have values within a factor of 1.5, for which their mean then stands.
    That makes a sum over 64 rows one popcount. Rows below 2**-15 of the highest value are left out.
    """
    highest = values.max()
    fractions, exponents = np.frexp(values / highest)
    levels = np.minimum(2 - 2 * exponents - (fractions > 0.7), _LEVELS).astype(np.uint8)
    sizes = np.bincount(levels, minlength=_LEVELS + 1)[:_LEVELS]
    words = (sizes + 63) // 64
    padding_before = np.cumsum(64 * words - sizes) - (64 * words - sizes)
    places = np.full(len(values), -1)
    places[np.argsort(levels, kind="stable")[: sizes.sum()]] = np.arange(sizes.sum()) + padding_before.repeat(sizes)
    step = highest / 2**24
    means = np.bincount(levels, values, _LEVELS)[:_LEVELS] / np.maximum(sizes, 1)
    word_values = np.rint(means / step).astype(np.uint32).repeat(words)
    return step * _shared_rows(_regrouped(masks, rules, places, len(word_values)), word_values)


@kernel
def _regrouped(masks: np.ndarray, rules: np.ndarray, places: np.ndarray, words: int) -> np.ndarray:
    regrouped = np.zeros((len(rules), words), np.uint64)
    for member, rule in enumerate(rules):
        for word in range(masks.shape[1]):
            rows = masks[rule, word]
            while rows:
                place = places[np.uint64(64 * word + lowest_bit(rows))]
                if place >= 0:
                    regrouped[member, np.uint64(place >> 6)] |= np.uint64(1) << np.uint64(place & 63)
                rows &= rows - np.uint64(1)
    return regrouped


@kernel
def _shared_rows(masks: np.ndarray, word_values: np.ndarray) -> np.ndarray:
    sums = np.empty((len(masks), len(masks)))
    for one in range(len(masks)):
        for other in range(one + 1):
            total = np.int64(0)
            for word in range(len(word_values)):
                shared = np.uint32(popcount(masks[one, word] & masks[other, word]))
                total += np.int64(shared) * np.int64(word_values[word])
            sums[one, other] = sums[other, one] = total
    return sums
