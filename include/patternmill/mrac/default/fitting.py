"""Fitting all weights together by Newton's method, and dropping the rules that the others can stand in for.

Classes take turns, so each has a small Hessian of its own. Rule weights never go below 0. The linear algebra is done
by kernels, as the last digits of LAPACK's results depend on its number of threads.
"""

from typing import NamedTuple

import numpy as np

from patternmill.compiled import kernel
from patternmill.mrac.default.sums import Matcher, gather, overlaps, softmax, spread
from patternmill.mrac.default.terms import Terms

_INTERCEPT_RIDGE = 1e-3
_SWEEPS = 60


class _Group(NamedTuple):
    """Terms that act on the score of `label`, its intercept first. Of two classes, one score is enough: the other's
    rules then act on it with the sign -1."""

    label: int
    members: np.ndarray
    signs: np.ndarray


class Fit:
    """Minimizes `cross entropy(targets) - pull @ weights + ridge / 2 * |weights - anchor|²` on some weighted rows.

    At first the targets are the model's own probabilities and the anchor its weights, so it is at the minimum.
    """

    def __init__(self, terms: Terms, codes: np.ndarray, row_weights: np.ndarray) -> None:
        self.terms, self.row_weights = terms, row_weights
        self.masks = Matcher(terms.left_sides).masks(codes)
        self.weights, self.alive = terms.weights.copy(), np.ones(len(terms), bool)
        self.scores = scores_of(self.masks, terms.by_class(), terms.weights, len(row_weights))
        self.aim(softmax(self.scores), ridge=1.0)

    def aim(self, targets: np.ndarray, ridge: float | np.ndarray, pull: np.ndarray | None = None) -> None:
        """Set a new objective, anchored at the present weights. `targets` are probabilities `[class, row]`."""
        self.targets, self.anchor = targets, self.weights.copy()
        self.ridges = np.where(self.terms.is_rule, ridge, _INTERCEPT_RIDGE)
        self.pull = np.zeros(len(self.terms)) if pull is None else pull

    def target_variances(self) -> tuple[float, float]:
        """A class's weighted sum of p * (1 - p), on average: for the targets, and for their means alone."""
        shares = np.average(self.targets, axis=1, weights=self.row_weights)
        left = ((self.targets * (1 - self.targets)).mean(axis=0) * self.row_weights).sum()
        return float(left), float((shares * (1 - shares)).mean() * self.row_weights.sum())

    def improve(self, turns: int) -> None:
        """Take some Newton steps for each class, all with the Hessian of the start."""
        groups = self._groups()
        hessians = self._hessians(groups)
        for _ in range(turns):
            odds = softmax(self.scores)
            totals = odds.sum(axis=0)
            for group, hessian in zip(groups, hessians, strict=True):
                change = self._step(group, hessian, np.minimum(odds[group.label] / totals, 1 - 1e-12))
                totals += odds[group.label] * np.expm1(change)

    def eliminate(self, barred: np.ndarray, max_rules: int, top_k: int, least_worth: float) -> None:
        """Drop the `barred` rules, then the least useful until the limits hold and all are worth `least_worth`.

        A rule's worth is weight² / (inverse Hessian)ᵢᵢ: twice the rise in loss when the others make up for it.
        """
        groups, labels, is_rule = self._groups(), self.terms.labels, self.terms.is_rule
        inverses = [_inverse(hessian) for hessian in self._hessians(groups)]
        weights, worth = self.weights.copy(), np.full(len(labels), np.inf)

        def appraise(members: np.ndarray, inverse: np.ndarray) -> None:
            own = np.maximum(weights[members], 0) ** 2 / np.maximum(inverse.diagonal(), 1e-300)
            worth[members] = np.where((self.alive & is_rule)[members], np.where(barred[members], -1, own), np.inf)

        for group, inverse in zip(groups, inverses, strict=True):
            appraise(group.members, inverse)
        while (sizes := np.bincount(labels[self.alive]) - 1).any():
            rule = worth.argmin()
            if worth[rule] >= least_worth and sizes.max() > top_k:
                rule = np.where(sizes[labels] > top_k, worth, np.inf).argmin()
            elif worth[rule] >= least_worth and sizes.sum() <= max_rules:
                break
            place = labels[rule] if len(groups) > 1 else 0
            members, self.alive[rule] = groups[place].members, False
            weights[members] = _without(inverses[place], weights[members], int(np.searchsorted(members, rule)))
            appraise(members, inverses[place])

        weights = np.where(is_rule, np.maximum(weights, 0) * self.alive, weights)
        for label, members, signs in groups:
            spread(self.masks, members, signs * (weights - self.weights)[members], self.scores[label])
        self.weights = weights

    def _groups(self) -> list[_Group]:
        labels = self.terms.labels
        if self.terms.classes == 2:
            members = np.flatnonzero(self.alive)[1:]
            return [_Group(1, members, 2.0 * labels[members] - 1)]
        by_class = [members[self.alive[members]] for members in self.terms.by_class()]
        return [_Group(label, members, np.ones(len(members))) for label, members in enumerate(by_class)]

    def _hessians(self, groups: list[_Group]) -> list[np.ndarray]:
        chances = softmax(self.scores)
        return [
            overlaps(self.masks, members, self.row_weights * chances[label] * (1 - chances[label]) + 1e-30)
            * np.outer(signs, signs)
            + np.diag(self.ridges[members])
            for label, members, signs in groups
        ]

    def _step(self, group: _Group, hessian: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Move a group's weights, halving the step until the objective falls. Returns the change in its scores."""
        label, members, signs = group
        ridges, targets = self.ridges[members], self.targets[label]
        force = self.pull[members] - ridges * (self.weights - self.anchor)[members]
        downhill = signs * gather(self.masks, members, self.row_weights * (targets - chances)) + force
        step, change = _bounded_step(hessian, downhill, self.weights[members]), np.zeros(len(chances))
        spread(self.masks, members, signs * step, change)
        share = 5 / max(5, np.abs(change).max())
        while share > 1e-3:
            losses = np.log1p(chances * np.expm1(share * change)) - targets * share * change
            if (self.row_weights * losses).sum() <= (share * step * (force - ridges * share * step / 2)).sum():
                self.weights[members] += share * step
                self.scores[label] += share * change
                return share * change
            share /= 2
        return 0 * change


def scores_of(masks: np.ndarray, by_class: list[np.ndarray], weights: np.ndarray, rows: int) -> np.ndarray:
    """`[class, row]`, where `by_class` lists each class's terms."""
    scores = np.zeros((len(by_class), rows))
    for members, of_class in zip(by_class, scores, strict=True):
        spread(masks, members, weights[members], of_class)
    return scores


@kernel
def _bounded_step(hessian: np.ndarray, downhill: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The Newton step that leaves all weights but the first at 0 or more, by coordinate descent."""
    step, slope = np.zeros_like(weights), downhill.copy()
    for _ in range(_SWEEPS):
        for term in range(len(step)):
            moved = step[term] + slope[term] / hessian[term, term]
            moved = max(moved, -weights[term]) if term else moved
            change, step[term] = moved - step[term], moved
            for other in range(len(step) if change else 0):
                slope[other] -= change * hessian[term, other]
    return step


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite matrix, by the sweep operator."""
    swept = matrix + np.diag(1e-9 * matrix.diagonal())
    for pivot in range(len(swept)):
        _sweep(swept, pivot)
    return -swept


def _without(inverse: np.ndarray, weights: np.ndarray, term: int) -> np.ndarray:
    """The best weights once that of `term` is 0. `inverse` becomes the inverse Hessian of the other terms."""
    weights = weights - weights[term] * inverse[term] / inverse[term, term]
    _sweep(inverse, term)
    inverse[term] = inverse[:, term] = 0
    return weights


@kernel
def _sweep(matrix: np.ndarray, pivot: int) -> None:
    """Goodnight's sweep of a symmetric matrix, in place."""
    line, scale = matrix[pivot].copy(), 1 / matrix[pivot, pivot]
    for row in range(len(line)):
        factor = line[row] * scale
        for column in range(len(line) if factor else 0):
            matrix[row, column] -= factor * line[column]
    for other in range(len(line)):
        matrix[pivot, other] = matrix[other, pivot] = line[other] * scale
    matrix[pivot, pivot] = -scale
