"""Parallel FP-Growth (Fig. 4 of the paper): a mapper sends rows to groups of items, and a reducer mines each group.

A left side belongs to its last item in `Plan.orders`, its root, so the groups share no work.
"""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from msgspec import Struct

from patternmill.errors import InputError
from patternmill.mrac.encoding import Block
from patternmill.mrac.matching import item_bitsets
from patternmill.mrac.paper.candidates import Candidates
from patternmill.mrac.paper.conditional import Conditional, Strata
from patternmill.mrac.paper.counting import Plan
from patternmill.mrac.paper.growth import Nodes, Search, confidence_if_valid, grow
from patternmill.progress import Progress

MAX_WORK = 120_000_000
"""Of all groups together. Looking at a left side is 1, and keeping it `_WORK_TO_KEEP` more."""
_WORK_TO_KEEP = 8
_ADVICE_MARGIN = 4  # an advised length fits this many times over, so it is quick to find and quick to mine
_NODES_A_CALL = 1 << 16


class Mined(Struct):
    """`work[i]` went into left sides of i + 1 items. If it adds up to over `MAX_WORK`, there are no `rules`."""

    rules: Candidates
    work: list[int]


def project(block: Block, plan: Plan, group: np.ndarray) -> Block:
    """The rows that a group needs: those with one of its items."""
    holders = np.bitwise_or.reduce(item_bitsets(block.codes, plan.items[plan.frequent[group]]))
    return block.where(np.unpackbits(holders.view(np.uint8), count=len(block), bitorder="little").view(bool))


def mine_group(blocks: list[Block], plan: Plan, group: np.ndarray) -> Mined:
    """The group's valid rules, without those that a subset with the same root makes redundant."""
    strata, miner = Strata.of(blocks), _Miner(plan)
    with Progress("Mining rules", total=len(group)) as progress:
        for root in plan.frequent[group].tolist():
            miner.mine_root(strata, root)
            progress.advance()
    return Mined(Candidates.concatenate(miner.rules), miner.work)


def check_work(works: Sequence[list[int]], plan: Plan) -> None:
    """Refuse a search that is too large. The verdict and the advice are the same however the items were grouped."""
    spent = np.cumsum([sum(level) for level in zip_longest(*works, fillvalue=0)])
    if len(spent) and spent[-1] > MAX_WORK:
        length = np.count_nonzero(spent <= MAX_WORK // _ADVICE_MARGIN)
        raise InputError(
            f"At min_support={plan.thresholds.min_support} the paper preset has too many rules to search. "
            f"Pass max_length={length}, which fits, or a higher min_support, or preset='default'."
        )


class _Miner:
    """Once the work is over its limit, goes on with ever shorter rules, only to learn which length would fit."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.orders = plan, plan.orders()
        self.rules: list[Candidates] = []
        self.work = [0]
        self.max_length = plan.thresholds.max_length or len(plan.firsts)
        self.exploded = False

    def mine_root(self, strata: Strata, root: int) -> None:
        plan = self.plan
        labels = np.flatnonzero(plan.counts[:, root] >= plan.thresholds.min_count).tolist()
        companions = {label: self._companions(root, label) for label in labels}
        if labels:
            features = np.flatnonzero(np.bincount(plan.items[np.concatenate(list(companions.values())), 0]))
            table = strata.conditional(plan.items[root], features)
        for label, items in companions.items():
            counts = table.count_items(plan.firsts, label)
            self._mine(table, root, label, items[counts[items] >= plan.thresholds.min_count])

    def _companions(self, root: int, label: int) -> np.ndarray:
        """The items that may join the root in a rule of one class."""
        order, counts, features = self.orders[label], self.plan.counts[:, root], self.plan.items[:, 0]
        can_grow = self.max_length > 1 and counts[label] < counts.sum()
        earlier = order[: int((order == root).argmax()) if can_grow else 0]
        return earlier[features[earlier] != features[root]]

    def _mine(self, table: Conditional, root: int, label: int, items: np.ndarray) -> None:
        positives = int(self.plan.counts[label, root])
        negatives = int(self.plan.counts[:, root].sum()) - positives
        search = self._search(table, items, label)
        level = Nodes.empty(1, 0)
        level.positives[0], level.negatives[0] = positives, negatives
        level.best[0] = confidence_if_valid(search, positives, negatives)
        level.is_rule[0] = level.best[0] >= 0
        children = np.zeros(1, np.int64)
        self._keep_rules(level, items, root, label)
        while len(items) and len(level.best) and level.members.shape[1] + 1 < self.max_length:
            grown = self._next_level(search, level, children)
            if grown is None:
                return
            self._keep_rules(grown, items, root, label)
            grown = grown.take(np.flatnonzero(grown.negatives))
            level, children = grown, np.searchsorted(grown.subsets[:, -1], np.arange(len(level.best) + 1))

    def _search(self, table: Conditional, items: np.ndarray, label: int) -> Search:
        plan, thresholds = self.plan, self.plan.thresholds
        first, end = np.searchsorted(table.labels, [label, label + 1]).tolist()
        return Search(
            bitsets=item_bitsets(table.codes, plan.items[items]),
            weights=table.weights,
            first_positive=first,
            end_positive=end,
            total=sum(plan.class_counts),
            class_count=plan.class_counts[label],
            min_count=thresholds.min_count,
            min_confidence=float(thresholds.min_confidence),
            min_chi_squared=float(thresholds.min_chi_squared * plan.unit),
        )

    def _next_level(self, search: Search, level: Nodes, children: np.ndarray) -> Nodes | None:
        """None if the level turns out to be beyond the limit."""
        members, items = level.members.shape[1] + 1, len(search.bitsets)
        room = Nodes.empty(min(len(level.best) * items, _NODES_A_CALL) + items, members)
        parts, node = [], 0
        while node < len(level.best) and members < self.max_length:
            node, size, looked_at = grow(search, level, children, node, room)
            parts.append([column[:size].copy() for column in room])
            self._spend(members, looked_at + _WORK_TO_KEEP * size)
        return Nodes(*map(np.concatenate, zip(*parts, strict=True))) if members < self.max_length else None

    def _spend(self, members: int, work: int) -> None:
        self.work += [0] * (members + 1 - len(self.work))
        self.work[members] += work
        if not self.exploded and sum(self.work) > MAX_WORK:
            self.exploded, self.rules = True, []
        while self.exploded and sum(self.work[: self.max_length]) > MAX_WORK // _ADVICE_MARGIN:
            self.max_length = min(self.max_length, len(self.work)) - 1

    def _keep_rules(self, nodes: Nodes, items: np.ndarray, root: int, label: int) -> None:
        if not self.exploded and len(rules := np.flatnonzero(nodes.is_rule)):
            left_sides = np.full((len(rules), nodes.members.shape[1] + 1), root, np.int32)
            left_sides[:, 1:] = items[nodes.members[rules]]
            left_sides.sort(axis=1)
            counts = nodes.positives[rules]
            self.rules.append(
                Candidates(left_sides, np.full(len(rules), label), counts, counts + nodes.negatives[rules])
            )
