"""How each itemset goes with the labels: Fisher's exact test, with Bonferroni's correction for the number of tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patternmill.closed.findings.fisher import log_p_values
from patternmill.closed.lists import Lists
from patternmill.errors import InputError

ALPHA = 0.05
MAX_LABELS = 100


class Tests(NamedTuple):
    """For each itemset: the label that its rows lean to most, how many of them have it, and the test's result."""

    label: np.ndarray
    label_count: np.ndarray
    log_p: np.ndarray
    p_adjusted: np.ndarray


def check_labels(labels: Sequence[str | None]) -> list[str]:
    """The distinct labels in order, if there is anything to test."""
    classes = sorted({label for label in labels if label is not None})
    if not 2 <= len(classes) <= MAX_LABELS:
        problem = f"labels has {len(classes):,} distinct values, and the test needs from 2 to {MAX_LABELS}."
        raise InputError(f"{problem} Pass groups, such as case and control.")
    return classes


class Association:
    """Tests itemsets against `labels`, one a row. Rows labelled `None` take no part.

    Two labels make one test an itemset. With more, each label is tested against the rest, and every test is counted.
    """

    def __init__(self, labels: Sequence[str | None], n_itemsets: int) -> None:
        self.classes = check_labels(labels)
        numbers = {label: number for number, label in enumerate([*self.classes, None])}
        self.codes = np.array([numbers[label] for label in labels])
        self.sizes = np.bincount(self.codes)[: len(self.classes)]
        self.n_tests = max(1, n_itemsets) * (1 if len(self.classes) == 2 else len(self.classes))

    def test(self, rows: Lists) -> Tests:
        width, total = len(self.classes) + 1, int(self.sizes.sum())
        owners = np.repeat(np.arange(len(rows)), rows.lengths())
        tally = np.bincount(owners * width + self.codes[rows.values], minlength=len(rows) * width)
        inside = tally.reshape(-1, width)[:, :-1]
        covered = inside.sum(axis=1)
        log_p = np.full(inside.shape, np.inf)
        for label, size in enumerate(self.sizes.tolist()):
            leaning = inside[:, label] * total >= covered * size
            log_p[leaning, label] = log_p_values(inside[leaning, label], covered[leaning], size, total)
        best = np.arange(len(rows)), log_p.argmin(axis=1)
        return Tests(best[1], inside[best], log_p[best], np.minimum(1, np.exp(log_p[best]) * self.n_tests))

    def least_rows(self) -> int | None:
        """The fewest rows, all with one label, that would be significant; `None` if no itemset could be."""
        total, enough = int(self.sizes.sum()), []
        for size in self.sizes.tolist():
            counts = np.arange(1, min(size, 10_000) + 1)
            enough += counts[log_p_values(counts, counts, size, total) <= np.log(ALPHA / self.n_tests)][:1].tolist()
        return min(enough, default=None)
