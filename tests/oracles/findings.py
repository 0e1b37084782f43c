"""Fisher's exact test in fractions, and the short list from a whole ranking."""

from fractions import Fraction
from math import comb


def fisher(inside, covered, members, total):
    ways = [comb(members, k) * comb(total - members, covered - k) for k in range(covered + 1)]
    return Fraction(sum(way for way in ways if way <= ways[inside]), comb(total, covered))


def best_label(rows, labels):
    """The lowest p-value among the labels that the rows lean to, and the labels that have it."""
    known = [label for label in labels if label is not None]
    held = [labels[row] for row in rows if labels[row] is not None]
    p_values = {
        label: fisher(held.count(label), len(held), known.count(label), len(known))
        for label in set(known)
        if held.count(label) * len(known) >= len(held) * known.count(label)
    }
    best = min(p_values.values())
    return best, {label for label, p in p_values.items() if p == best}


def short_list(ranked, length):
    """`ranked` holds pairs of sets, (items, rows), the best first."""

    def overlap(one, other):
        return Fraction(len(one & other), min(len(one), len(other)))

    def alike(items, rows, members, held):
        same_rows = 3 * len(rows & held) >= 2 * len(rows | held)
        return same_rows or (overlap(rows, held) >= 0.5 and overlap(items, members) >= 0.25)

    taken = []
    for items, rows in ranked:
        if not any(alike(items, rows, *better) for better in taken):
            taken.append((items, rows))
    return taken[:length]
