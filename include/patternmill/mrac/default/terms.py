"""A model in the making."""

import numpy as np
from msgspec import Struct

from patternmill.mrac.features import Item


class Terms(Struct, frozen=True):
    """Term i adds `weights[i]` to the score of class `labels[i]` in the rows that hold `left_sides[i]`.

    The first terms are the intercepts, one for each class in order, with empty left sides. The others are rules.
    """

    left_sides: list[tuple[Item, ...]]
    labels: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def is_rule(self) -> np.ndarray:
        return np.arange(len(self)) >= self.classes

    def by_class(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.labels == label) for label in range(self.classes)]

    def weighted(self, weights: np.ndarray) -> "Terms":
        return Terms(self.left_sides, self.labels, weights)

    def keeping(self, rules: np.ndarray) -> "Terms":
        """The intercepts, and the rules that are flagged."""
        kept = np.flatnonzero(rules | ~self.is_rule)
        return Terms([self.left_sides[term] for term in kept], self.labels[kept], self.weights[kept])
