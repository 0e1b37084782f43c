"""Mining candidates: each round grows a few rules against what the rules so far leave unexplained.

A rule is grown on a random half of the rows and some of the features, and then judged on the whole sample. It must
explain more than a price for each of its items, which rises with the size of the table as in MDL. It gets a part of
its best weight, which leaves room for other rules that say the same in other words.
"""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from typing import NamedTuple

import numpy as np

from patternmill.mrac.default.growth import Demands, Goal, Table, grow, shorten, sums_over, vote
from patternmill.mrac.default.limits import Limits
from patternmill.mrac.default.sample import MiningSample
from patternmill.mrac.default.sums import bitset_of
from patternmill.mrac.default.terms import Terms
from patternmill.mrac.encoding import Encoding
from patternmill.mrac.features import MISSING, Item
from patternmill.mrac.matching import item_bitsets
from patternmill.progress import Progress
from patternmill.threads import thread_count

_SHRINKAGE = 0.03  # for each unit of log(rows): few rows need smaller steps
SEARCHES_PER_CANDIDATE = 4
_PRICE, _NOISE_PRICE = 0.14, 0.26  # of an item, as a squared z-score, for each unit of log(rows * features)
_POW = 2
_LEAST_GAIN = 0.05
_LARGEST_STEP = 1.5
_SEARCHES_PER_ROUND = 8
_PATIENCE, _REWARD = 16, 2  # a class's credit at most, and for a good rule; a search in vain costs 1
_WINDOW_ROWS = 40_000
_THREADED_CELLS = 50_000
_THOROUGH = 4


class _Search(NamedTuple):
    label: int
    rows: np.ndarray
    features: np.ndarray


class _Found(NamedTuple):
    items: tuple[Item, ...]
    mask: np.ndarray


def mine_rules(sample: MiningSample, encoding: Encoding, limits: Limits, seed: int, n_jobs: int | None) -> Terms:
    """Candidates with weights fitted to the sample. A round's searches are independent, so threads change nothing."""
    miner = _Miner(sample, encoding, limits, seed)
    threads = min(thread_count(n_jobs), _SEARCHES_PER_ROUND) if sample.codes.size > _THREADED_CELLS else 1
    with ThreadPoolExecutor(threads) as pool, Progress("Mining rules", total=limits.max_candidates) as progress:
        while miner.can_go_on():
            progress.advance(miner.run_round(pool.map if threads > 1 else map))
    keys = [*(((), label) for label in range(len(miner.intercepts))), *miner.weights]
    weights = np.array([*miner.intercepts, *miner.weights.values()])
    return Terms([items for items, _ in keys], np.array([label for _, label in keys]), weights)


class _Miner:
    def __init__(self, sample: MiningSample, encoding: Encoding, limits: Limits, seed: int) -> None:
        self.codes, self.limits, self.random = sample.codes, limits, np.random.default_rng(seed)
        starts = np.cumsum([0, *(feature.size for feature in encoding.features)])
        is_number = np.array([feature.kind == "number" for feature in encoding.features], bool)
        self.table = Table(
            sample.codes.T.copy(), starts, is_number, sample.labels, sample.weights, sample.table_weights
        )
        self.every_row = bitset_of(np.ones(len(sample.labels), bool))
        self.total = float(sample.weights.sum())
        self.log_size = math.log(max(self.total * len(is_number), 1))
        self.shrinkage = _SHRINKAGE * math.log(min(max(self.total, 100), 1e6))

        shares, totals = sample.class_weights / sample.weights.sum(), np.ones(len(sample.labels))
        self.goals = []
        for label, (share, count) in enumerate(zip(shares.tolist(), encoding.class_counts, strict=True)):
            demands = Demands(
                ridge=min(1.0, 2 * share),  # a rare class has little curvature to set against it
                min_count=(limits.min_count - 0.5) / sample.unit,
                min_confidence=max(limits.min_confidence * (1 - 1e-6), count / encoding.total),
                max_length=limits.max_length,
                item_price=(_PRICE + _NOISE_PRICE) * self.log_size,
            )
            self.goals.append(Goal(label, share * totals, totals, demands))
        self.variances = (self.total * shares * (1 - shares)).tolist()
        self.intercepts = [math.log(share) for share in shares]
        self.weights: dict[tuple[tuple[Item, ...], int], float] = {}
        self.credits = [_PATIENCE if len(is_number) else 0] * len(shares)
        self.turns, self.recentring, self.searches = cycle(range(len(shares))), cycle(range(len(shares))), 0

    def can_go_on(self) -> bool:
        most = self.limits.max_candidates
        return max(self.credits) > 0 and len(self.weights) < most and self.searches < SEARCHES_PER_CANDIDATE * most + 99

    def run_round(self, mapped: Callable[..., Iterable[_Found | None]]) -> int:
        """Returns the number of new candidates."""
        before = len(self.weights)
        self._recentre(next(self.recentring))
        searches = [self._next_search() for _ in range(_SEARCHES_PER_ROUND)]
        for (label, _, _), found in zip(searches, list(mapped(self._find, searches)), strict=True):
            change = _REWARD if found and self._admit(self.goals[label], found) else -1
            self.credits[label] = min(self.credits[label] + change, _PATIENCE)
        return len(self.weights) - before

    def _recentre(self, label: int) -> None:
        goal = self.goals[label]
        sums = sums_over(self.table, goal, self.every_row)
        step = min(max(sums.gradient / (sums.curvature + 1), -1.0), 1.0)
        vote(goal, self.every_row, step)
        self.intercepts[goal.label] += step
        unexplained = min(1.0, sums.variance / self.variances[label])
        price = (_PRICE + _NOISE_PRICE * unexplained**_POW) * self.log_size
        self.goals[label] = goal._replace(demands=goal.demands._replace(item_price=price))

    def _next_search(self) -> _Search:
        label = next(label for label in self.turns if self.credits[label] > 0)
        features, rows = self.codes.shape
        self.searches += 1
        window = min(rows, _WINDOW_ROWS)
        halves = np.unpackbits(np.frombuffer(self.random.bytes(window // 8 + 1), np.uint8), count=window)
        chosen = (self.random.integers(rows - window + 1) + np.flatnonzero(halves.view(bool))).astype(np.uint32)
        width = max(3, math.ceil(min(features / 2, 3 * math.sqrt(features))))
        if self.random.integers(_THOROUGH) == 0:
            width *= 2
        return _Search(label, chosen, np.sort(self.random.permutation(features)[:width]))

    def _find(self, search: _Search) -> _Found | None:
        goal = self.goals[search.label]
        items = grow(self.table, goal, search.rows, search.features)
        if not len(items):
            return None
        kept, mask = shorten(self.table, goal, item_bitsets(self.codes, items))
        return _Found(_joined(Item(*fields[:3], bool(fields[3])) for fields in items[kept].tolist()), mask)

    def _admit(self, goal: Goal, found: _Found) -> bool:
        gradient, curvature, lhs_count, hits, variance = sums_over(self.table, goal, found.mask)
        best_weight, key = gradient / (curvature + goal.demands.ridge), (found.items, goal.label)
        is_valid = hits >= max(goal.demands.min_count, goal.demands.min_confidence * lhs_count)
        pays = (
            gradient * best_weight > _LEAST_GAIN and gradient**2 > goal.demands.item_price * len(found.items) * variance
        )
        has_room = key in self.weights or len(self.weights) < self.limits.max_candidates
        if not (gradient > 0 and is_valid and pays and has_room):
            return False
        step = min(self.shrinkage * best_weight, _LARGEST_STEP)
        vote(goal, found.mask, step)
        self.weights[key] = self.weights.get(key, 0.0) + step
        return True


def _joined(items: Iterable[Item]) -> tuple[Item, ...]:
    """In order, with two bounds on one number as an interval."""
    joined: list[Item] = []
    for item in sorted(items, key=lambda item: (item.feature, item.negated)):
        last = joined[-1] if joined else None
        if last and last.feature == item.feature and not item.negated and MISSING not in (last.low, item.low):
            joined[-1] = Item(item.feature, max(last.low, item.low), min(last.high, item.high))
        else:
            joined.append(item)
    return tuple(sorted(joined))
