"""The sums behind the default preset, a row at a time. An item is (feature, low, high, negated); codes are by row."""

import math
from itertools import product


def holds(items, row):
    return all((low <= row[feature] <= high) != bool(negated) for feature, low, high, negated in items)


def probabilities(terms, row, classes):
    """`terms` are (items, label, weight)."""
    scores = [sum(w for items, label, w in terms if label == own and holds(items, row)) for own in range(classes)]
    odds = [math.exp(score - max(scores)) for score in scores]
    return [own / sum(odds) for own in odds]


def log_loss(terms, rows, labels, weights, classes):
    table = zip(rows, labels, weights, strict=True)
    return -sum(weight * math.log(probabilities(terms, row, classes)[label]) for row, label, weight in table)


def residual(terms, term, rows, labels, weights, classes):
    items, own, _ = term
    return sum(
        weight * ((label == own) - probabilities(terms, row, classes)[own])
        for row, label, weight in zip(rows, labels, weights, strict=True)
        if holds(items, row)
    )


def gain(items, rows, hits, chances, weights, ridge):
    matched = [place for place, row in enumerate(rows) if holds(items, row)]
    gradient = sum(weights[place] * (hits[place] - chances[place]) for place in matched)
    curvature = sum(weights[place] * chances[place] * (1 - chances[place]) for place in matched)
    return max(gradient, 0) ** 2 / (curvature + ridge)


def splitting_items(rows, sizes, is_number):
    """Each item that parts the rows. Code 0 is missing, and a category's last code has no item of its own."""
    for feature, size in enumerate(sizes):
        named = [0] if is_number[feature] else range(size - 1)
        for code, negated in product(named, (False, True)):
            if 0 < sum(row[feature] == code for row in rows) < len(rows):
                yield feature, code, code, negated
        for cut in range(1, size - 1) if is_number[feature] else ():
            sides = (feature, 1, cut, False), (feature, cut + 1, size - 1, False)
            if all(any(holds([side], row) for row in rows) for side in sides):
                yield from sides
