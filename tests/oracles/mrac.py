"""MRAC by its definitions, in exact arithmetic where there is any. A row is a set of items."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple


class Rule(NamedTuple):
    lhs: tuple
    label: str
    count: int
    lhs_count: int

    @property
    def confidence(self):
        return Fraction(self.count, self.lhs_count)


def entropy(labels):
    return -sum(count / len(labels) * math.log2(count / len(labels)) for count in Counter(labels).values())


def mdlp_cuts(pairs):
    """From (value, label) pairs."""
    labels, rows = [label for _, label in pairs], len(pairs)

    def parts(cut):
        return [label for value, label in pairs if value <= cut], [label for value, label in pairs if value > cut]

    def mean_entropy(cut):
        return sum(len(part) * entropy(part) for part in parts(cut)) / rows

    cuts = [(low + high) / 2 for low, high in pairwise(sorted({value for value, _ in pairs}))]
    if not cuts or len(set(labels)) == 1:
        return []
    cut = min(cuts, key=lambda cut: round(mean_entropy(cut), 10))
    classes = len(set(labels))
    delta = math.log2(3**classes - 2) - classes * entropy(labels) + sum(len(set(p)) * entropy(p) for p in parts(cut))
    if entropy(labels) - mean_entropy(cut) < (math.log2(rows - 1) + delta) / rows:
        return []
    return [*mdlp_cuts([p for p in pairs if p[0] <= cut]), cut, *mdlp_cuts([p for p in pairs if p[0] > cut])]


def chi_squared(count, lhs_count, class_count, total):
    cells = [
        (count, lhs_count * class_count),
        (lhs_count - count, lhs_count * (total - class_count)),
        (class_count - count, (total - lhs_count) * class_count),
        (total - lhs_count - class_count + count, (total - lhs_count) * (total - class_count)),
    ]
    return sum((seen - Fraction(product, total)) ** 2 / Fraction(product, total) for seen, product in cells if product)


def valid_rules(rows, labels, min_support, min_confidence, max_length=None, min_chi_squared="1.6424"):
    joint, alone, classes = Counter(), Counter(), Counter(labels)
    for row, label in zip(rows, labels, strict=True):
        for length in range(1, (max_length or len(row)) + 1):
            for lhs in combinations(sorted(row), length):
                joint[lhs, label] += 1
                alone[lhs] += 1
    rules = [Rule(lhs, label, count, alone[lhs]) for (lhs, label), count in joint.items()]
    return [
        rule
        for rule in rules
        if Fraction(rule.count, len(rows)) >= Fraction(str(min_support))
        and rule.confidence >= Fraction(str(min_confidence))
        and chi_squared(rule.count, rule.lhs_count, classes[rule.label], len(rows)) >= Fraction(min_chi_squared)
    ]


def top_rules(valid, top_k):
    def is_redundant(rule):
        rivals = (other for other in valid if other.label == rule.label and set(other.lhs) < set(rule.lhs))
        return any(other.confidence >= rule.confidence for other in rivals)

    ranked = sorted(valid, key=lambda rule: (-rule.confidence, -rule.count, len(rule.lhs), rule.lhs, rule.label))
    kept = [rule for rule in ranked if not is_redundant(rule)]
    return [rule for at, rule in enumerate(kept) if sum(other.label == rule.label for other in kept[:at]) < top_k]


def covering_rules(ranked, rows, labels, threshold):
    useful = set()
    for row, label in zip(rows, labels, strict=True):
        useful.update(rule for rule in [r for r in ranked if set(r.lhs) <= row][: threshold + 1] if rule.label == label)
    return [rule for rule in ranked if rule in useful]


def weight(rule, labels):
    margins = rule.lhs_count, labels.count(rule.label), len(labels)
    return chi_squared(rule.count, *margins) ** 2 / chi_squared(min(margins), *margins)


def votes(rules, labels, row):
    """Each class's share of the vote, or of the rows if no rule matches."""
    strength = Counter()
    for rule in rules:
        if set(rule.lhs) <= row:
            strength[rule.label] += weight(rule, labels)
    strength = strength or Counter(labels)
    return [float(strength[label] / strength.total()) for label in sorted(set(labels))]
