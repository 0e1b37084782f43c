"""Scoring encoded rows with a model."""

import numpy as np

from patternmill.compiled import kernel, lowest_bit
from patternmill.mrac.encoding import Block, Encoding
from patternmill.mrac.evaluation import Evaluation
from patternmill.mrac.matching import LeftSides, item_bitsets, match
from patternmill.mrac.model import Model

_ROWS_AT_ONCE = 8192  # their scores and bitsets stay in the processor's cache


class Scorer:
    """A model laid out for the kernels. `codes` are always those of `model.encoding`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.left_sides = LeftSides.of(rule.items for rule in model.rules)
        self.labels = np.array([rule.label for rule in model.rules], np.int64)
        self.weights = np.array([rule.weight for rule in model.rules], np.float64)
        self.intercepts = np.array(model.intercepts, np.float64)
        self.class_shares = np.array(model.encoding.class_counts) / model.encoding.total

    def scores(self, codes: np.ndarray) -> np.ndarray:
        """float64 `[row, class]`."""
        scores = np.empty((len(self.intercepts), codes.shape[1]))
        scores[:] = self.intercepts[:, None]
        for first in range(0, codes.shape[1], _ROWS_AT_ONCE):
            bitsets = self.bitsets(codes[:, first : first + _ROWS_AT_ONCE])
            _add_weights(self.left_sides, self.labels, self.weights, bitsets, scores, first)
        return scores.T

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The prediction is the first class with the highest probability."""
        if self.model.link == "softmax":
            shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        else:
            shares = np.where(scores.any(axis=1, keepdims=True), scores, self.class_shares)
        return shares / shares.sum(axis=1, keepdims=True)

    def bitsets(self, codes: np.ndarray) -> np.ndarray:
        return item_bitsets(np.ascontiguousarray(codes), self.left_sides.items)

    def evaluate(self, block: Block, encoding: Encoding, method: str) -> Evaluation:
        """Score a block of `encoding`, which the model was built from."""
        places = {feature.name: place for place, feature in enumerate(encoding.features)}
        codes = block.codes[[places[feature.name] for feature in self.model.encoding.features]]
        return Evaluation.of(method, self.probabilities(self.scores(codes)), block.labels, block.weights)


@kernel
def _add_weights(
    left_sides: LeftSides, labels: np.ndarray, weights: np.ndarray, bitsets: np.ndarray, scores: np.ndarray, first: int
) -> None:
    """Add each rule's weight to `scores[label, first + row]` for the rows that it matches."""
    matched = np.empty(bitsets.shape[1], np.uint64)
    for rule in range(len(weights)):
        match(left_sides, rule, bitsets, matched)
        label, weight = labels[rule], weights[rule]
        for word in range(len(matched)):
            rows = matched[word]
            while rows:
                scores[label, np.uint64(first + 64 * word + lowest_bit(rows))] += weight
                rows &= rows - np.uint64(1)
