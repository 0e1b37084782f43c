"""The first pass over a table: its classes, its categories and a sample of its rows.

The sample is the distinct rows with the smallest hashes, each weighted by all its copies in the table. So it depends on
the rows and the seed, and never on their order or on how they are split into blocks.
"""

import logging
from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest

import numpy as np
from msgspec import Struct

from patternmill.errors import InputError
from patternmill.mrac.holdout import in_share, row_hashes, word_hashes
from patternmill.mrac.rows import Rows, Words, natural_order

log = logging.getLogger(__name__)

MAX_CLASSES = 1_000
MAX_CATEGORIES = 65_000


class Sampling(Struct, frozen=True):
    """Take `size` distinct rows, and more where a class would have fewer than `least_per_class`."""

    size: int
    least_per_class: int = 0
    seed: int = 0
    holdout: float = 0.0


class Sample(Struct):
    """Distinct rows in the order of their `keys`, which are hashes."""

    rows: Rows
    keys: np.ndarray


class Survey(Struct):
    """Weights by label and, for each column of words, by category: all of the training rows alone.

    `held_out` and `unlabelled` count the other rows. `sample` is None where there is no training row.
    """

    classes: dict[str, int] = {}
    categories: dict[str, dict[str, int]] = {}
    sample: Sample | None = None
    held_out: int = 0
    unlabelled: int = 0

    @staticmethod
    def of(blocks: Iterable[Rows], sampling: Sampling) -> "Survey":
        """Survey some blocks. Rows that can no longer enter the sample are not copied."""
        merger = _Merger(sampling)
        for rows in blocks:
            merger.add_rows(rows)
        return merger.result()

    @staticmethod
    def merged(surveys: Iterable["Survey"], sampling: Sampling) -> "Survey":
        merger = _Merger(sampling)
        for survey in surveys:
            merger.add(survey)
        return merger.result()

    def commonest(self, column: str, limit: int = MAX_CATEGORIES) -> dict[str, int]:
        """A column's most frequent categories with their weights, in falling order."""
        return dict(nsmallest(limit, self.categories.get(column, {}).items(), key=lambda pair: (-pair[1], pair[0])))

    def report_unlabelled(self, target: str) -> None:
        if self.unlabelled:
            log.warning(f"{self.unlabelled:,} rows have no label in {target!r} and are left out.")

    def labels(self, target: str) -> list[str]:
        """The classes in order, if there are enough to tell apart."""
        if not self.classes:
            raise InputError(f"No row to train on has a label in {target!r}. Check the target, or hold out fewer rows.")
        if len(self.classes) == 1:
            raise InputError(
                f"The target {target!r} has one class, {next(iter(self.classes))!r}, in the rows to train on. "
                "A classifier needs two or more."
            )
        return natural_order(self.classes)


def sides(rows: Rows, sampling: Sampling, hashes: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the rows to train on and of those held out. A row without a label or a weight is in neither."""
    usable = (rows.labels.index >= 0) & (rows.weights > 0)
    if not sampling.holdout:
        return usable, np.zeros_like(usable)
    held = in_share(row_hashes(rows, sampling.seed) if hashes is None else hashes, sampling.holdout)
    return usable & ~held, usable & held


class _Merger:
    """Adds up surveys, holding at most a few samples at a time."""

    def __init__(self, sampling: Sampling) -> None:
        self.sampling = sampling
        self.classes: Counter[str] = Counter()
        self.categories: dict[str, Counter[str]] = {}
        self.samples: list[Sample] = []
        self.held_out = self.unlabelled = 0
        self.bounds: dict[str, int] = {}  # by label, the largest key that can still enter the sample

    def add_rows(self, rows: Rows) -> None:
        hashes = row_hashes(rows, self.sampling.seed)
        training, held = sides(rows, self.sampling, hashes)
        weights = rows.weights * training
        # The label goes into the low half alone, so that its spelling has no say in which rows are drawn.
        keys = hashes * np.uint64(0x9E3779B97F4A7C15) ^ word_hashes(rows.labels, self.sampling.seed) >> np.uint64(32)
        chosen = np.flatnonzero(training & self._may_enter(keys, rows.labels))
        self.add(
            Survey(
                classes=rows.labels.counts(weights),
                categories={name: words.counts(weights) for name, words in rows.words.items()},
                sample=_smallest([Sample(rows, keys)], self.sampling, chosen) if len(chosen) else None,
                held_out=int(rows.weights @ held),
                unlabelled=int(np.count_nonzero(rows.labels.index < 0)),
            )
        )

    def add(self, survey: Survey) -> None:
        self.classes.update(survey.classes)
        if len(self.classes) > MAX_CLASSES:
            raise InputError(
                f"The target has over {MAX_CLASSES:,} different labels, so it looks continuous or like an ID. "
                "Name a column of classes, or bin this one."
            )
        for name, counts in survey.categories.items():
            self.categories.setdefault(name, Counter()).update(counts)
        self.held_out += survey.held_out
        self.unlabelled += survey.unlabelled
        if survey.sample:
            self.samples.append(survey.sample)
            if sum(len(sample.keys) for sample in self.samples[1:]) > max(
                self.sampling.size, len(self.samples[0].keys)
            ):
                self._shrink()

    def result(self) -> Survey:
        if len(self.samples) > 1:
            self._shrink()
        categories = {name: dict(counts) for name, counts in self.categories.items()}
        return Survey(dict(self.classes), categories, next(iter(self.samples), None), self.held_out, self.unlabelled)

    def _may_enter(self, keys: np.ndarray, labels: Words) -> np.ndarray:
        return keys <= labels.look_up([self.bounds.get(label, 2**64 - 1) for label in labels.values], 0, np.uint64)

    def _shrink(self) -> None:
        sample = _smallest(self.samples, self.sampling)
        self.samples = [sample]
        size, least, labels = self.sampling.size, self.sampling.least_per_class, sample.rows.labels
        if len(sample.keys) >= size:
            for place, label in enumerate(labels.values):
                if len(own := sample.keys[labels.index == place]) >= least:
                    self.bounds[label] = int(max(sample.keys[size - 1], own[:least].max(initial=0)))


def _smallest(samples: list[Sample], sampling: Sampling, among: np.ndarray | None = None) -> Sample:
    """One sample from the rows of several, or from some of them. Rows with equal keys are taken to be equal."""
    rows = samples[0].rows if len(samples) == 1 else Rows.concatenate([sample.rows for sample in samples])
    keys = np.concatenate([sample.keys for sample in samples])
    order = np.argsort(keys) if among is None else among[np.argsort(keys[among])]
    keys = keys[order]
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    weights = np.add.reduceat(rows.weights[order], starts)
    kept = np.arange(len(starts)) < sampling.size
    if sampling.least_per_class and not kept.all():
        labels = rows.labels.index[order[starts]]
        for label in range(len(rows.labels.values)):
            kept[np.flatnonzero(labels == label)[: sampling.least_per_class]] = True
    rows = rows.take(order[starts[kept]])
    rows.weights = weights[kept]
    return Sample(rows, keys[starts[kept]])
