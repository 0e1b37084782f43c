"""How large a search will be, from a sample of its tree, and which way round it is cheaper."""

import math
from typing import NamedTuple

import numpy as np

from patternmill.closed.miner import NO_LIMIT, WORK_PER_SECOND, Miner
from patternmill.closed.nodes import Nodes
from patternmill.closed.search import FOUND, NODE_WORK, WORK
from patternmill.closed.space import Space
from patternmill.closed.transactions import Transactions

_MOST_ROWS = 2048  # beyond this, row enumeration is not considered


class Forecast(NamedTuple):
    """With `maximal`, `itemsets` is an upper estimate."""

    itemsets: float
    work: float

    @property
    def seconds(self) -> float:
        """On one core."""
        return self.work / WORK_PER_SECOND


def forecast(miner: Miner, nodes: Nodes | None = None, sample: int = 64) -> Forecast:
    """Knuth's estimate (1975) with a population: search a little below a sample of nodes, then sample what is left.

    Each sampled node stands for as many as were not drawn. The estimate is unbiased, and the same every time.
    """
    counter = Miner(miner.space, miner.min_count, miner.min_length)
    nodes = miner.space.roots() if nodes is None else nodes
    random, weights, totals = np.random.default_rng(0), np.ones(len(nodes)), np.zeros(2)
    while len(nodes):
        drawn, factors = _draw(weights * nodes.sizes ** (1.5 if miner.space.by_rows else 0.5), sample, random)
        step = counter.step(nodes.take(drawn), NO_LIMIT, 2000)
        weights = weights[drawn] * factors
        totals += weights @ step.report[:, [FOUND, WORK]]
        again = miner.space.costs(step.pending) + step.pending.sizes + NODE_WORK
        totals[1] -= weights[step.parents] @ again  # a real search builds next to no table twice
        nodes, weights = step.pending, np.minimum(weights[step.parents], 1e100)
    return Forecast(float(totals[0]), max(0.0, float(totals[1])))


def _draw(importance: np.ndarray, sample: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """About `sample` indices, with chances in proportion to importance, and one over each one's chance."""
    chances = np.minimum(1, importance * sample / importance.sum()) if len(importance) > sample else importance * 0 + 1
    order = np.argsort(chances, kind="stable")
    drawn = order[np.diff(np.floor(np.cumsum(chances[order]) + random.random()), prepend=0) > 0]
    return drawn, 1 / chances[drawn]


def cheaper_space(data: Transactions, min_count: int, min_length: int) -> Space:
    """Row enumeration or item enumeration, whichever should take less work. All items of `data` are frequent."""
    n_rows, supports = data.catalog.n_rows, data.catalog.supports
    if n_rows > min(_MOST_ROWS, len(supports)):
        return Space.of_items(data)
    least_by_items = supports.sum() * (4 + len(supports) / 64 / 12)
    if _work_by_rows(supports, n_rows, min_count) < least_by_items:
        return Space.of_rows(data)
    spaces = Space.of_rows(data), Space.of_items(data)
    return min(spaces, key=lambda space: forecast(Miner(space, min_count, min_length), sample=32).work)


def _work_by_rows(supports: np.ndarray, n_rows: int, min_count: int) -> float:
    """If items were independent: a mask is moved once for each way to skip its spare rows before it is alone."""
    density = min(0.9, supports.mean() / n_rows)
    depth = math.ceil(math.log(len(supports) + 1) / -math.log(density)) + 1
    items = np.bincount(supports)
    ways = (math.comb(min(rows, depth + rows - min_count), rows - min_count) for rows in np.flatnonzero(items).tolist())
    return sum(int(many) * min(way, 10**30) for many, way in zip(items[items > 0], ways, strict=True))
