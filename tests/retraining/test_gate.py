import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from patternmill.mrac.rows import Words
from patternmill.retraining.gate import BASELINE, CHALLENGER, CHAMPION, METRICS, Tally, judge, row_scores
from tests.oracles.retraining import weighted_mean_and_bound


def tally_of(labels, challenger, champion):
    words = Words([str(label) for label in range(labels.max() + 1)], labels)
    return Tally.of(words, row_scores(challenger, labels), row_scores(champion, labels))


def guesses(labels, right):
    """Probabilities of two classes, of a model that is right on these rows."""
    return np.where(np.eye(2)[np.where(right, labels, 1 - labels)], 0.8, 0.2)


@given(st.integers(0, 10**6), st.integers(2, 80), st.integers(2, 4), st.sampled_from(METRICS))
def test_a_gain_from_any_blocks_is_the_oracles(seed, rows, classes, metric):
    random = np.random.default_rng(seed)
    labels, cut = random.integers(classes, size=rows), random.integers(1, rows)
    first, second = random.dirichlet(np.ones(classes), (2, rows))
    parts = [tally_of(labels[part], first[part], second[part]) for part in (slice(cut, None), slice(cut))]
    if metric == "log_loss":
        gains = np.log(first[np.arange(rows), labels] / second[np.arange(rows), labels])
    else:
        gains = (first.argmax(axis=1) == labels) * 1.0 - (second.argmax(axis=1) == labels)
    expected = weighted_mean_and_bound(gains, labels.tolist(), metric == "balanced_accuracy", 0.95)
    assert Tally.merged(parts).gain(metric, CHAMPION, 0.95) == pytest.approx(
        expected, abs=2e-3 * (metric == "log_loss") + 1e-9
    )


def test_scores_are_scikit_learns():
    random = np.random.default_rng(0)
    labels, chances = random.choice(3, 500, p=[0.2, 0.7, 0.1]), random.dirichlet(np.ones(3), 500)
    tally, shares = tally_of(labels, chances, chances), np.tile(np.bincount(labels) / 500, (500, 1))
    for model, probabilities in {CHALLENGER: chances, BASELINE: shares}.items():
        predicted = probabilities.argmax(axis=1)
        assert tally.score("accuracy", model) == pytest.approx(metrics.accuracy_score(labels, predicted))
        assert tally.score("balanced_accuracy", model) == pytest.approx(
            metrics.balanced_accuracy_score(labels, predicted)
        )
        assert tally.score("log_loss", model) == pytest.approx(metrics.log_loss(labels, probabilities), abs=1e-4)


def test_a_class_that_the_model_never_saw_counts_as_wrong():
    assert row_scores(np.array([[0.5, 0.5]]), np.array([2])).tolist() == [[0, 34539]]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("rows", "share"), [(30, 0.5), (400, 0.5), (400, 0.05)])
def test_guessing_almost_never_passes(metric, rows, share):
    random, passed = np.random.default_rng(rows), 0
    for _ in range(500):
        labels, guessed = (random.random((2, rows)) < [[share], [0.5]]).astype(int)
        chances = guesses(labels, guessed == labels)
        passed += judge(tally_of(labels, chances, chances), metric, 0.01, has_champion=False).passed
    assert passed <= 3


@pytest.mark.parametrize(
    ("challenger", "champion", "passed", "words"),
    [
        (slice(900), slice(800), True, "0.900, against the champion's 0.800"),
        (slice(900), slice(900), True, "against the champion's 0.900"),
        (slice(898), slice(900), False, "worse than the champion's"),
        (slice(900), slice(102, None), False, "too close to the champion's 0.898 to tell"),
        (slice(520), slice(100), False, "does not clearly beat the majority baseline's 0.500"),
    ],
)
def test_verdicts(challenger, champion, passed, words):
    rows, labels = np.arange(1000), np.arange(1000) % 2
    chances = [guesses(labels, np.isin(rows, rows[right])) for right in (challenger, champion)]
    verdict = judge(tally_of(labels, *chances), "accuracy", 0.01, has_champion=True)
    assert verdict.passed == passed
    assert words in verdict.reason


def test_no_rows_prove_nothing():
    assert not judge(Tally(), "accuracy", 1, has_champion=False).passed
