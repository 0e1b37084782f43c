"""Drift: how far each column, and the classes, have moved from one profile to another.

Its size is the population stability index (PSI) over about ten bins, and one for missing values. A column has drifted
if that is at least 0.1 and a chi-squared test rules out chance, so neither small nor huge tables raise false alarms.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from patternmill.retraining.profile import Categories, Histogram, Profile

BINS = 10
LEAST_INDEX = 0.1
FALSE_ALARMS = 0.01  # the chance of one in a whole table that has not moved
_LEAST_ROWS_OF_A_BIN = 10


class Drift(NamedTuple):
    column: str
    psi: float
    p_value: float
    drifted: bool
    change: str
    """The plainest difference, as in `median 31 → 44`."""


def find_drift(before: Profile, now: Profile, target: str) -> list[Drift]:
    """The classes under the name `target`, and each column that both have as the same kind. Largest first."""
    compared = {
        target: _compare_words(before.classes, now.classes),
        **{
            name: _compare_numbers(old, now.numbers[name])
            for name, old in before.numbers.items()
            if name in now.numbers
        },
        **{name: _compare_words(old, now.words[name]) for name, old in before.words.items() if name in now.words},
    }
    drifts = [_measure(name, table, change, len(compared)) for name, (table, change) in compared.items()]
    return sorted(drifts, key=lambda drift: (not drift.drifted, -drift.psi, drift.column))


def _measure(column: str, table: np.ndarray, change: str, tests: int) -> Drift:
    """`table[side, bin]` counts rows."""
    table = table[:, table.any(axis=0)].astype(np.float64)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    p_value = float(chdtrc(max(table.shape[1] - 1, 1), ((table - expected) ** 2 / expected).sum()))
    smoothed = table + 0.5  # an empty bin would make the index infinite
    old, new = smoothed / smoothed.sum(axis=1, keepdims=True)
    psi = float((new - old) @ np.log(new / old))
    return Drift(column, psi, p_value, psi >= LEAST_INDEX and p_value < FALSE_ALARMS / tests, change)


def _compare_numbers(before: Histogram, now: Histogram) -> tuple[np.ndarray, str]:
    """The bins are deciles of both sides taken equally, with a bin of its own for any value that fills one."""
    shift = max(before.shift, now.shift)
    buckets = np.union1d(before.buckets_at(shift), now.buckets_at(shift))
    counts = np.array(
        [
            np.bincount(np.searchsorted(buckets, side.buckets_at(shift)), side.counts, len(buckets))
            for side in (before, now)
        ]
    )
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).mean(axis=0)
    bins = ((np.cumsum(shares) - shares / 2) * BINS).astype(np.int64) + np.cumsum(shares * BINS >= 1)
    table = np.array([[*np.bincount(bins, side), old.missing] for side, old in zip(counts, (before, now), strict=True)])
    gaps = np.abs(_shares(table)[0] - _shares(table)[1])
    if not (before.counts and now.counts) or gaps[-1] > gaps[:-1].sum() - gaps[-1]:
        return table, _share_change("missing", table, -1)
    return table, _quantile_change(before, now)


def _quantile_change(before: Histogram, now: Histogram) -> str:
    """The median, unless a tail has moved over twice as far."""
    pairs = {share: (before.quantile(share), now.quantile(share)) for share in (0.5, 0.1, 0.9)}
    share = max(pairs, key=lambda share: abs(pairs[share][1] - pairs[share][0]) * (2 if share == 0.5 else 1))
    old, new = pairs[share]
    digits = next((digits for digits in range(3, 17) if f"{old:.{digits}g}" != f"{new:.{digits}g}"), 6)
    old, new = (float(f"{value:.{digits}g}") for value in (old, new))
    return f"{'median' if share == 0.5 else f'{share * 100:.0f}th percentile'} {old:.15g} → {new:.15g}"


def _compare_words(before: Categories, now: Categories) -> tuple[np.ndarray, str]:
    """Each word is a bin, but the rare ones share one."""
    before, now = before.alike(now)
    words = sorted(before.counts.keys() | now.counts.keys())
    counts = np.array([[side.counts.get(word, 0) for word in words] for side in (before, now)])
    common = counts.sum(axis=0) >= _LEAST_ROWS_OF_A_BIN
    table = np.column_stack([counts[:, common], counts[:, ~common].sum(axis=1), [before.missing, now.missing]])
    names = ["a group of its many values" if now.hashed else words[place] for place in np.flatnonzero(common)]
    old, new = _shares(table)
    moved = int(np.argmax(np.abs(new - old).round(9) + 1e-12 * (new > old)))  # of two equal moves, the rise
    return table, _share_change([*names, "rare values", "missing"][moved], table, moved)


def _shares(table: np.ndarray) -> np.ndarray:
    return table / table.sum(axis=1, keepdims=True)


def _share_change(name: str, table: np.ndarray, place: int) -> str:
    old, new = _shares(table)[:, place]
    return f"{name} {old:.1%} → {new:.1%}"
