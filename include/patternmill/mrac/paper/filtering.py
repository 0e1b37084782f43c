"""Candidate rule filtering (Fig. 6 of the paper): the top K rules of a class that are not redundant.

A rule is redundant if a valid rule of its class has a proper subset as its left side and at least its confidence. Such
a subset ranks higher, so one pass in rank order decides.
"""

import numpy as np

from patternmill.compiled import kernel
from patternmill.mrac.paper.candidates import Candidates

_RULES_A_CALL = 20_000


def top_rules(rules: Candidates, top_k: int) -> Candidates:
    """From the candidates of one class. The result is in rank order."""
    kept = rules.take(slice(0))
    # Falls with rank, and tells perfect rules apart. Only as many rules are sorted as it takes to fill the top.
    merit = np.where(rules.counts == rules.lhs_counts, rules.counts, rules.counts / rules.lhs_counts)
    falling, taken, ceiling = -np.sort(-merit), 0, np.inf
    while taken < len(rules) and len(kept) < top_k:
        floor = falling[min(2 * taken + _RULES_A_CALL, len(rules)) - 1]
        batch = rules.take(np.flatnonzero((floor <= merit) & (merit < ceiling))).ranked()
        taken, ceiling = taken + len(batch), floor
        for first in range(0, len(batch), _RULES_A_CALL):
            if len(kept) < top_k:
                joined = Candidates.concatenate([kept, batch.take(slice(first, first + _RULES_A_CALL))])
                kept = joined.take(_without_supersets(joined.items, int(joined.items.max()) + 1, len(kept)))
    return kept.take(slice(top_k))


@kernel
def _without_supersets(items: np.ndarray, item_count: int, settled: int) -> np.ndarray:
    """Which left sides hold no earlier one. The first `settled` are known not to.

    The kept left sides form a prefix tree, so only those that start like a subset are ever met.
    """
    size = 1 + items.size
    node_item, first_child, next_sibling = np.zeros(size, np.int32), np.zeros(size, np.int32), np.zeros(size, np.int32)
    is_end, nodes = np.zeros(size, np.bool_), 1
    holder = np.zeros(item_count, np.int64)  # one more than the last rule that has the item
    pending, kept = np.zeros(size, np.int32), np.zeros(len(items), np.bool_)
    for rule in range(len(items)):
        length = 0
        while length < items.shape[1] and items[rule, length] >= 0:
            holder[items[rule, length]] = rule + 1
            length += 1
        redundant, waiting, pending[0] = False, int(rule >= settled), 0
        while waiting and not redundant:
            waiting -= 1
            child = first_child[pending[waiting]]
            while child:
                if holder[node_item[child]] == rule + 1:
                    redundant |= is_end[child]
                    pending[waiting] = child
                    waiting += 1
                child = next_sibling[child]
        if redundant:
            continue
        node = 0
        for place in range(length):
            child = first_child[node]
            while child and node_item[child] != items[rule, place]:
                child = next_sibling[child]
            if not child:
                child, nodes = nodes, nodes + 1
                node_item[child], next_sibling[child], first_child[node] = items[rule, place], first_child[node], child
            node = child
        is_end[node] = kept[rule] = True
    return kept
