"""Whether methods differ over many data sets, by the three tests of the MRAC paper's section 4.1."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

ALPHA = 0.05


class Ranking(NamedTuple):
    ranks: "pd.Series[float]"  # Friedman's mean rank of each method, best first
    p_value: float  # Iman and Davenport's, that all methods are alike
    holm: "pd.Series[float]"  # each other method's adjusted p-value against the best

    @property
    def worse(self) -> list[str]:
        """The methods shown to be worse than the best. Holm's test counts only once the first test has rejected."""
        return list(self.holm.index[self.holm < ALPHA]) if self.p_value < ALPHA else []


def rank(scores: pd.DataFrame) -> Ranking:
    """`scores` has a row for each of two or more data sets, and a column for each of two or more methods."""
    ranks = scores.round(10).rank(axis="columns", ascending=False).mean().sort_values(kind="stable")
    return Ranking(ranks, iman_davenport(ranks, len(scores)), holm(ranks, len(scores)))


def iman_davenport(ranks: "pd.Series[float]", data_sets: int) -> float:
    """The p-value of Friedman's chi-squared, turned into an F statistic. As in the paper, ties go uncorrected."""
    methods = len(ranks)
    chi2 = 12 * data_sets / (methods * (methods + 1)) * ((ranks - (methods + 1) / 2) ** 2).sum()
    unexplained = data_sets * (methods - 1) - chi2
    if np.isclose(unexplained, 0):  # F is infinite, but the chance that all data sets agree on one order is known
        return float(np.prod(np.arange(1.0, methods + 1)) ** (1 - data_sets))
    return float(stats.f.sf((data_sets - 1) * chi2 / unexplained, methods - 1, (methods - 1) * (data_sets - 1)))


def holm(ranks: "pd.Series[float]", data_sets: int) -> "pd.Series[float]":
    """Two-sided p-values against the first of `ranks`, adjusted step-down for the number of comparisons."""
    methods = len(ranks)
    gaps = (ranks.iloc[1:] - ranks.iloc[0]).sort_values(ascending=False, kind="stable")
    p_values = 2 * stats.norm.sf(gaps / np.sqrt(methods * (methods + 1) / (6 * data_sets)))
    adjusted = np.maximum.accumulate(p_values * np.arange(methods - 1, 0, -1))
    return pd.Series(np.minimum(adjusted, 1), gaps.index)
