import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from patternmill import InputError, MRACClassifier, load_model
from patternmill.mrac import frames
from patternmill.mrac.estimator import estimator_of
from patternmill.mrac.features import Feature, Item
from patternmill.mrac.rows import Rows, no_labels
from tests.mrac.tables import awkward_model, awkward_rows, mixed, split

X, y = split(mixed(600))
both_presets = pytest.mark.parametrize("preset", ["paper", "default"])


@pytest.fixture(scope="module")
def model():
    return MRACClassifier("paper").fit(X, y)


@both_presets
def test_scikit_learns_checks_pass(preset):
    results = check_estimator(MRACClassifier(preset), on_skip=None)
    assert "check_sample_weight_equivalence_on_dense_data" in {
        r["check_name"] for r in results if r["status"] == "passed"
    }


def test_grid_search_in_a_pipeline_and_pickling():
    pipeline = make_pipeline(FunctionTransformer(), MRACClassifier("paper"))
    search = GridSearchCV(pipeline, {"mracclassifier__min_support": np.array([0.02, 0.3])}, cv=2).fit(X, y)
    assert search.best_params_ == {"mracclassifier__min_support": 0.02}
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X))


def test_whole_weights_are_copies_and_fractions_are_relative():
    weights = np.random.default_rng(0).integers(0, 50, len(y))
    copies = np.arange(len(y)).repeat(weights)
    repeated = MRACClassifier("paper").fit(X.iloc[copies], y.iloc[copies])
    assert MRACClassifier("paper").fit(X, y, weights).model_ == repeated.model_
    plain, tiny = (MRACClassifier("paper").fit(X, y, weights) for weights in (None, np.full(len(y), 0.001)))
    pd.testing.assert_frame_equal(tiny.rules_, plain.rules_, check_dtype=False)
    favoured = MRACClassifier("paper").fit(X, y, np.where(y == "top", 4.5, 0.5))
    assert (favoured.predict(X) == "top").sum() > (plain.predict(X) == "top").sum()


def test_columns_are_matched_by_name(model):
    shuffled = X[X.columns[::-1]].drop(columns="noise").assign(extra="x")
    np.testing.assert_array_equal(model.predict_proba(shuffled), model.predict_proba(X))
    np.testing.assert_array_equal(model.predict_proba(X.to_numpy()), model.predict_proba(X))
    with pytest.raises(InputError, match="lacks columns that the model uses: 'size'"):
        model.predict(X.drop(columns="size"))


def test_plain_numbers_score_as_they_do_through_the_reader(monkeypatch):
    numbers = X[["noise", "height", "size"]]
    model = MRACClassifier("paper").fit(numbers, y)
    expected = model.predict_proba(numbers.astype("Float64"))
    monkeypatch.setattr(frames, "BLOCK_ROWS", 128)
    for data in (numbers, numbers.to_numpy(), X, numbers.to_numpy().tolist()):
        np.testing.assert_array_equal(model.predict_proba(data), expected)
    with pytest.raises(InputError, match="'size' holds 'inf'"):
        model.predict(numbers.assign(size=np.inf))


@pytest.mark.parametrize(
    "labels",
    [["01", "1.0", "NA"], ["None", "10", "9"], ["10", "9", "1"], [10, 9, -1], [0.0, 1.0, 2.0], [True, False, True]],
)
def test_labels_come_back_as_they_went_in(labels, tmp_path):
    target = np.array(labels).repeat(20)
    data = pd.DataFrame({"x": np.arange(60)})
    fitted = MRACClassifier("paper").fit(data, target)
    fitted.save(tmp_path / "model.json")
    for model in (fitted, load_model(tmp_path / "model.json")):
        assert [(type(label), label) for label in model.predict(data).tolist()] == [
            (type(v), v) for v in target.tolist()
        ]
        assert model.classes_.tolist() == sorted(set(labels))
        assert model.classes_[model.predict_proba(data).argmax(axis=1)].tolist() == target.tolist()


def test_rows_without_a_label_are_counted_and_left_out(model, caplog):
    gaps = pd.Series([None] * 7, dtype="str", name="class")
    assert MRACClassifier("paper").fit(pd.concat([X, X[:7]]), pd.concat([y, gaps])).model_ == model.model_
    assert "7 rows have no label" in caplog.text


@both_presets
def test_missing_and_unseen_values_score(preset):
    model = MRACClassifier(preset).fit(X, y)
    strange = pd.DataFrame(
        {"size": [None, 1e300], "colour": ["mauve", None], "wet": [None, True], "height": "?", "noise": 0}
    )
    assert model.predict_proba(strange).sum(axis=1) == pytest.approx([1, 1])


def test_numbers_as_categories_match_however_they_are_stored():
    codes = np.tile([1, 2, 3], 20)
    model = MRACClassifier("paper", categorical=["zone"]).fit(pd.DataFrame({"zone": codes}), codes == 2)
    assert sorted(model.rules_["lhs"]) == [("zone=1",), ("zone=2",), ("zone=3",)]
    for zone in ([2.0, 1.0], ["2", "1"], ["2.0", "02"], pd.Categorical([2, 3])):
        assert model.predict(pd.DataFrame({"zone": zone})).tolist() == [True, False]


@both_presets
def test_a_nearly_empty_table_trains(preset):
    empty = pd.DataFrame(np.nan, range(100), list("abc")).assign(d=None)
    empty.loc[3, "a"] = 1
    model = MRACClassifier(preset).fit(empty, ["p"] * 60 + ["q"] * 40)
    assert set(model.predict(empty)) == {"p"}
    assert model.explain(empty[:1])["no_rule_fired"].all()
    assert model.rules_.empty


@pytest.mark.parametrize(
    ("parameters", "target", "message"),
    [
        ({}, X["noise"], "continuous"),
        ({}, ["a"] * len(y), "one class"),
        ({"min_support": 5}, y, "min_support=5 is not a fraction"),
        ({"min_support": 0.9}, y, "min_support=0.9 is more than any rule can have"),
        ({"min_confidence": 1.5}, y, "min_confidence=1.5"),
        ({"max_length": 0}, y, "max_length=0"),
        ({"preset": "fast"}, y, "preset='fast'"),
        ({"categorical": ["color"]}, y, "Did you mean 'colour'"),
    ],
)
def test_bad_input_is_refused(parameters, target, message):
    with pytest.raises(InputError, match=message):
        MRACClassifier(**{"preset": "paper", **parameters}).fit(X, target)


@pytest.mark.parametrize("link", ["vote", "softmax"])
def test_contributions_add_up_to_the_scores_exactly(link, monkeypatch):
    monkeypatch.setattr(frames, "BLOCK_ROWS", 100)
    model, rows = estimator_of(awkward_model(link, rules=12)), awkward_rows()
    lines = model.explain(rows)
    sums = lines.groupby(["row", "label"])["contribution"].sum().unstack()
    np.testing.assert_array_equal(sums[model.classes_], model.class_scores(rows))
    by_row = lines.groupby("row")
    assert by_row["prediction"].first().tolist() == model.predict(rows).tolist()
    assert by_row["no_rule_fired"].first().tolist() == (by_row["rule"].max() < 0).tolist()
    assert 0 < by_row["no_rule_fired"].first().sum() < len(rows)
    fired = lines[lines["rule"] >= 0]
    assert fired["lhs"].tolist() == model.rules_["lhs"][fired["rule"]].tolist()
    helps = np.where(fired["label"] == fired["prediction"], fired["contribution"], -fired["contribution"]) > 0
    assert fired["side"].tolist() == np.where(helps, "for", "against").tolist()


@given(st.lists(st.integers(-300, 300), max_size=300, unique=True).map(sorted))
def test_a_number_is_in_the_interval_that_its_cut_closes(cuts):
    numbers = np.r_[np.arange(-301, 302, 0.5), np.nan]
    codes = np.empty(len(numbers), np.uint16)
    Feature("x", "number", tuple(map(float, cuts))).encode(Rows({"x": numbers}, {}, no_labels(0), np.empty(0)), codes)
    assert codes.tolist() == [*(1 + np.searchsorted(cuts, numbers[:-1])), 0]


def test_items_read_as_documented():
    age, colour = Feature("age", "number", (30.0, 40.5)), Feature("colour", "text", categories=("blue", "red"))
    wet = Feature("wet", "boolean", categories=("false", "true"))
    expected = {
        "age <= 30": (age, 1, 1),
        "age in (30, 40.5]": (age, 2, 2),
        "age > 30": (age, 2, 3),
        "age is missing": (age, 0, 0),
        "age is not missing": (age, 0, 0, True),
        "colour=red": (colour, 2, 2),
        "colour!=red": (colour, 2, 2, True),
        "wet": (wet, 2, 2),
        "not wet": (wet, 1, 1),
    }
    assert [feature.describe(Item(0, *codes)) for feature, *codes in expected.values()] == list(expected)


def test_a_damaged_or_newer_model_is_refused_by_name(model, tmp_path):
    path = tmp_path / "model.json"
    model.save(path)
    stored = json.loads(path.read_text())
    assert load_model(path).model_ == model.model_
    out_of_range = {**stored, "rules": [{**stored["rules"][0], "items": [[99, 1, 1, False]]}]}
    for content in (path.read_bytes()[:-20], b"", b"[]", pickle.dumps(model), json.dumps(out_of_range).encode()):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"model\.json is damaged"):
            load_model(path)
    path.write_text(json.dumps({"format": stored["format"], "format_version": 2, "rules": "of another shape"}))
    with pytest.raises(InputError, match=r"model\.json has format version 2"):
        load_model(path)


def test_a_model_with_changed_bytes_is_refused_or_scores(tmp_path):
    path, random, rows = tmp_path / "model.json", np.random.default_rng(0), awkward_rows()[::40]
    awkward_model("softmax", rules=3).save(path)
    whole, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    digits = np.flatnonzero((whole >= ord("0")) & (whole <= ord("9")))
    for attempt in range(400):
        content = whole.copy()
        content[random.choice(digits) if attempt % 2 else random.integers(len(whole))] = random.choice(
            list(b'-09e,"\xff')
        )
        path.write_bytes(content.tobytes())
        try:
            assert len(load_model(path).explain(rows)) > len(rows)
        except InputError:
            refused += 1
    assert 100 < refused < 400
