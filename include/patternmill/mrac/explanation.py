"""Why a row got its prediction: the rules that match it.

A rule is *for* the prediction if it raises that class's score or lowers another's, and else *against*.
"""

import numpy as np

from patternmill.compiled import kernel, lowest_bit
from patternmill.mrac.matching import LeftSides, match
from patternmill.mrac.scoring import Scorer


def matches(scorer: Scorer, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the rules of all matches. Those of one row come by falling size of weight."""
    bitsets = scorer.bitsets(codes)
    found = np.empty((len(scorer.weights), bitsets.shape[1]), np.uint64)
    order = _strongest_first(scorer)
    for rule, matched in zip(order.tolist(), found, strict=True):
        match(scorer.left_sides, rule, bitsets, matched)
    places, rows = np.nonzero(np.unpackbits(found.view(np.uint8), axis=1, bitorder="little"))
    return rows, order[places]


def is_for(labels: np.ndarray, weights: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (labels == predicted) == (weights > 0)


def leading_reasons(scorer: Scorer, codes: np.ndarray, predicted: np.ndarray, count: int) -> np.ndarray:
    """int32 `[row, count]`: the strongest matching rules for each row's prediction, and -1 where they run out."""
    reasons = np.full((codes.shape[1], count), -1, np.int32)
    order, bitsets = _strongest_first(scorer), scorer.bitsets(codes)
    _fill_reasons(scorer.left_sides, order, scorer.labels, scorer.weights, bitsets, predicted, reasons)
    return reasons


def _strongest_first(scorer: Scorer) -> np.ndarray:
    return np.argsort(-np.abs(scorer.weights), kind="stable")


_is_for = kernel(is_for)


@kernel
def _fill_reasons(
    left_sides: LeftSides,
    order: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    bitsets: np.ndarray,
    predicted: np.ndarray,
    reasons: np.ndarray,
) -> None:
    matched, filled = np.empty(bitsets.shape[1], np.uint64), np.zeros(len(reasons), np.int64)
    for rule in order:
        match(left_sides, rule, bitsets, matched)
        for word in range(len(matched)):
            rows = matched[word]
            while rows:
                row = 64 * word + lowest_bit(rows)
                rows &= rows - np.uint64(1)
                if filled[row] < reasons.shape[1] and _is_for(labels[rule], weights[rule], predicted[row]):
                    reasons[row, filled[row]] = rule
                    filled[row] += 1


def explain(scorer: Scorer, codes: np.ndarray) -> dict[str, np.ndarray]:
    """Columns with a line for each row's intercepts (rule -1) and matching rules. Classes are given by their numbers.

    The `contribution`s of one row and `label` add up to exactly that label's `score`.
    """
    scores = scorer.scores(codes)
    predicted = scorer.probabilities(scores).argmax(axis=1)
    rows, rules = matches(scorer, codes)
    fired = np.bincount(rows, minlength=len(scores)) > 0
    intercept_rows, intercept_labels = np.divmod(np.arange(scores.size), scores.shape[1])
    labels = np.r_[scorer.labels[rules], intercept_labels]
    contributions = np.r_[scorer.weights[rules], scorer.intercepts[intercept_labels]]
    rows, rules = np.r_[rows, intercept_rows], np.r_[rules, np.full(scores.size, -1)]
    sides = np.where(rules < 0, 0, np.where(is_for(labels, contributions, predicted[rows]), 1, 2))
    columns = {
        "row": rows,
        "prediction": predicted[rows],
        "no_rule_fired": ~fired[rows],
        "rule": rules,
        "label": labels,
        "side": np.array(["intercept", "for", "against"], object)[sides],
        "contribution": contributions,
        "score": scores[rows, labels],
    }
    order = np.argsort(rows, kind="stable")
    return {name: column[order] for name, column in columns.items()}
