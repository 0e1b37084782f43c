"""Closed itemsets by brute force."""

from itertools import combinations

import numpy as np


def closed(baskets, min_count, min_length=1, maximal=False):
    """Each closed itemset with the positions of its rows. They are the intersections of baskets."""
    baskets = [frozenset(basket) for basket in baskets]
    itemsets = set()
    for basket in baskets:
        itemsets |= {basket} | {basket & itemset for itemset in itemsets}
    rows = {itemset: tuple(at for at, basket in enumerate(baskets) if itemset <= basket) for itemset in itemsets}
    frequent = {itemset: held for itemset, held in rows.items() if itemset and len(held) >= min_count}
    return {
        itemset: held
        for itemset, held in frequent.items()
        if len(itemset) >= min_length and not (maximal and any(itemset < other for other in frequent))
    }


def closed_by_definition(baskets, min_count):
    """Each frequent itemset that no further item shares all its rows with."""
    items = sorted({item for basket in baskets for item in basket})
    rows = {
        frozenset(itemset): tuple(at for at, basket in enumerate(baskets) if set(itemset) <= set(basket))
        for length in range(1, len(items) + 1)
        for itemset in combinations(items, length)
    }
    return {
        itemset: held
        for itemset, held in rows.items()
        if len(held) >= min_count and all(rows[itemset | {item}] != held for item in set(items) - itemset)
    }


def depth_bins(column, bins):
    """Each value's bin, or None if it is missing."""
    present = [value for value in column if not np.isnan(value)]
    cuts = np.quantile(present, [k / bins for k in range(1, bins)]) if present else []
    return [None if np.isnan(value) else int(sum(cut < value for cut in cuts)) for value in column]
