"""Weeks go through the real training, gate and registry, below Airflow."""

from pathlib import Path

import pandas as pd
import pytest

from patternmill.errors import InputError
from patternmill.retraining import succession
from patternmill.tables.table import Table
from tests.retraining.weeks import challenge, deliver, gate, retrain, week

pytestmark = pytest.mark.usefixtures("registry")


def statuses(registry):
    return [version.status for version in registry.versions()]


def test_three_weeks_with_overlapping_windows(weekly, registry):
    files = [weekly(3, shift=20), weekly(2, shuffled=True), weekly(1)]
    first, second, third = (retrain(*files[at : at + 2]) for at in (2, 1, 0))
    assert [result["outcome"] for result in (first, second, third)] == ["promoted", "refused", "promoted"]
    assert "does not clearly beat the majority baseline" in second["reason"]
    assert (second["drifted"], third["drifted"]) == ([], ["bill"])
    assert statuses(registry) == ["replaced", "refused", "champion"]
    assert registry.profile(registry.champion()).rows == 4000
    report = Path(third["files"]["report"]).read_text()
    assert "<strong>bill</strong> (median 4" in report


def test_a_worse_model_is_refused(weekly):
    retrain(weekly(1))
    result = retrain(weekly(2), max_rules=1)
    assert (result["outcome"], result["champion"]) == ("refused", 1)
    assert "worse than the champion's" in result["reason"]


MEMORISE = {
    "preset": "paper",
    "min_support": 0.0001,
    "max_length": 1,
    "min_confidence": 1,
    "prune": False,
    "categorical": ["customer"],
    "ignore": [],
}


@pytest.mark.parametrize(
    ("change", "values"),
    [
        (lambda frame: frame, {}),
        (lambda frame: frame[::-1][frame.columns[::-1]], {}),
        (lambda frame: frame.assign(added=frame.age % 1), {}),
        (lambda frame: frame, {"random_state": 5, "holdout": 0.5}),
        (lambda frame: frame, {"categorical": ["customer", "calls"]}),
    ],
    ids=["more rows", "reordered", "a column added", "another seed and share", "a column read otherwise"],
)
def test_models_that_know_their_rows_by_heart_gain_nothing_at_the_gate(tmp_path, registry, change, values):
    """The labels are noise, and each training row has a rule of its own. The champion is promoted by hand."""
    old = pd.concat([week(1, shuffled=True)] * 3)  # a rule needs a few rows to be significant
    both = change(pd.concat([old, week(2, rows=50, shuffled=True)]))
    retrain(deliver(tmp_path / "old.csv", old), **MEMORISE)
    succession.promote(registry, 1)
    metrics = retrain(deliver(tmp_path / "both.csv", both), **MEMORISE | values)["metrics"]
    assert all(len(registry.model(version).rules) > 900 for version in registry.versions())
    assert metrics["gate_rows"] > 50
    # One row that a model knew would be right where the majority class is wrong.
    assert metrics["accuracy"] == metrics["champion_accuracy"] == metrics["baseline_accuracy"]


def test_the_gate_is_the_same_on_any_runner_and_blocks(weekly, registry, monkeypatch):
    retrain(weekly(1), date="2020-02-01")
    values = challenge(weekly(3, shift=20), weekly(2), weekly(1), gate_periods=2, date="2020-01-01")
    whole = gate(values)
    splits = Table.splits
    monkeypatch.setattr(Table, "splits", lambda table, *_: splits(table, 9000))
    streamed = gate(values | {"runner": "local", "workers": 2})
    assert 700 < whole["metrics"]["gate_rows"] < 900
    assert Path(streamed.pop("files")["report"]).read_text() == Path(whole.pop("files")["report"]).read_text()
    assert streamed == whole


def test_a_week_run_again_adds_no_version_and_an_old_one_replaces_nothing(weekly, registry):
    retrain(newer := weekly(2, rows=500), date="2020-01-13")
    assert retrain(newer, date="2020-01-13", workers=1)["outcome"] == "unchanged"
    for _ in range(2):
        backfill = retrain(older := weekly(1, shift=20), date="2020-01-06")
        assert backfill["metrics"]["accuracy"] > backfill["metrics"]["champion_accuracy"] + 0.1
        assert "up to 2020-01-06, is older than the champion's, up to 2020-01-13" in backfill["reason"]
    assert "is older" in retrain(older, max_rules=5)["reason"]  # known data keeps its date
    assert "is older" in retrain(weekly(0, lambda frame: frame.drop(columns="age")), date="2019-12-30")["reason"]
    assert statuses(registry) == ["champion", "refused", "refused", "refused"]


def test_only_newer_data_undoes_a_rollback(weekly, registry):
    retrain(weekly(1), date="2020-01-06")
    second = challenge(file := weekly(2, shift=20), date="2020-01-13")
    assert gate(second)["outcome"] == "promoted"
    succession.roll_back(registry)
    for result in gate(second), retrain(file), retrain(file, date="2020-01-13", max_rules=5):
        assert "Version 1 was chosen by hand (rollback)" in result["reason"]
    assert statuses(registry) == ["champion", "replaced", "refused"]
    assert retrain(weekly(3, shift=20), date="2020-01-20")["outcome"] == "promoted"


def test_a_rerun_does_not_undo_an_alias_moved_in_mlflow(weekly, registry):
    retrain(weekly(1))
    gate(second := challenge(weekly(2, shift=20)))
    registry.client.set_registered_model_alias("churn", "champion", "1")
    assert "has been the champion before" in gate(second)["reason"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda frame: frame.drop(columns="age"), "week-2.csv has lost the column 'age'"),
        (lambda frame: frame.drop(columns="churned"), "target='churned' is not a column"),
        (lambda frame: frame.assign(bill="high"), "text values in the column 'bill'"),
        (lambda frame: frame[:0], "week-2.csv.* is empty"),
    ],
)
def test_unsound_data_is_named_before_any_training(weekly, registry, change, words):
    retrain(weekly(1))
    with pytest.raises(InputError, match=words):
        challenge(weekly(2, change))
    assert statuses(registry) == ["champion"]


def test_a_column_that_is_gone_for_good_needs_a_person_once(weekly, registry):
    retrain(weekly(1))
    without_age = {"change": lambda frame: frame.drop(columns="age")}
    result = retrain(weekly(2, **without_age), ignore=["customer", "age"])
    assert (result["outcome"], "only a person can promote" in result["reason"]) == ("refused", True)
    succession.promote(registry, 2)
    assert retrain(weekly(3, shift=20, **without_age), ignore=["customer", "age"])["outcome"] == "promoted"


def test_bad_older_periods_are_left_out_and_named(weekly, tmp_path):
    (empty := tmp_path / "empty.csv").touch()
    newest, sound = weekly(5), weekly(1)
    other = weekly(3, lambda frame: frame.drop(columns="age")), weekly(2, lambda frame: frame.assign(bill="high"))
    values = challenge(newest, str(empty), *other, str(tmp_path / "never.csv"), sound)
    assert values["data"].splitlines() == [newest, sound]
    notes = gate(values)["summary"][1:]
    for words, note in zip(["empty.csv", "'age'", "'bill'", "never.csv"], notes, strict=True):
        assert words in note
