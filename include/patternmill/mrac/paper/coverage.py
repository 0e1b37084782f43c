"""Pruning by coverage of the training rows (Fig. 8 of the paper).

In rank order, every rule that matches a row raises its counter, and the row retires once that exceeds the threshold. A
rule stays if it classifies a live row correctly. Rows do not affect each other, so the blocks' verdicts are ORed.
"""

from typing import Self

import numpy as np
from msgspec import Struct

from patternmill.compiled import kernel, lowest_bit
from patternmill.mrac.encoding import Block
from patternmill.mrac.matching import LeftSides, item_bitsets, match
from patternmill.mrac.paper.candidates import Candidates
from patternmill.mrac.paper.counting import Plan

_ROWS_AT_ONCE = 1 << 15


class Coverage(Struct):
    """Ranked rules laid out for the kernel."""

    left_sides: LeftSides
    labels: np.ndarray
    threshold: int

    @classmethod
    def of(cls, rules: Candidates, plan: Plan) -> Self:
        present = rules.items >= 0
        used, members = np.unique(rules.items[present], return_inverse=True)
        left_sides = LeftSides(plan.items[used], members, np.r_[0, np.cumsum(present.sum(axis=1))])
        return cls(left_sides, rules.labels, plan.thresholds.coverage_threshold)

    def useful_rules(self, block: Block) -> np.ndarray:
        """True for each rule that classifies a live row of the block correctly."""
        useful = np.zeros(len(self.labels), bool)
        for first in range(0, len(block), _ROWS_AT_ONCE):
            rows = np.arange(first, min(first + _ROWS_AT_ONCE, len(block)))
            matches_left, rule = np.full(len(rows), self.threshold + 1), 0
            while rule < len(useful) and len(rows):
                bitsets = item_bitsets(block.codes.take(rows, axis=1), self.left_sides.items)
                rule = _cover(self.left_sides, self.labels, rule, bitsets, block.labels[rows], matches_left, useful)
                rows, matches_left = rows[matches_left > 0], matches_left[matches_left > 0]
        return useful


@kernel
def _cover(
    left_sides: LeftSides,
    rule_labels: np.ndarray,
    first: int,
    bitsets: np.ndarray,
    row_labels: np.ndarray,
    matches_left: np.ndarray,
    useful: np.ndarray,
) -> int:
    """Apply rules from `first` on, lowering `matches_left` and setting `useful`. Returns the next rule.

    It stops early when so many rows have retired that making shorter bitsets will pay.
    """
    live, matched = np.empty(bitsets.shape[1], np.uint64), np.empty(bitsets.shape[1], np.uint64)
    for word in range(len(live)):
        live[word] = ~np.uint64(0)
    retired = 0
    for rule in range(first, len(useful)):
        if 2 * retired > len(row_labels) and len(useful) - rule > 16 * len(bitsets):
            return rule
        match(left_sides, rule, bitsets, matched)
        for word in range(len(live)):
            rows = matched[word] & live[word]
            while rows:
                bit = lowest_bit(rows)
                rows &= rows - np.uint64(1)
                row = 64 * word + bit
                useful[rule] |= row_labels[row] == rule_labels[rule]
                matches_left[row] -= 1
                retires = matches_left[row] == 0
                live[word] ^= np.uint64(retires) << np.uint64(bit)
                retired += retires
    return len(useful)
