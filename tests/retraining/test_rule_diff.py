from hypothesis import given
from hypothesis import strategies as st

from patternmill.mrac.encoding import Encoding
from patternmill.mrac.features import Feature, Item
from patternmill.mrac.model import Model, Rule
from patternmill.mrac.settings import Settings
from patternmill.retraining.rule_diff import diff_rules


def model(cuts, rules, colours=("red", "blue"), link="softmax", rows=100):
    """A rule is its items, its class and its weight. Feature 0 is `age`, and 1 is `colour`."""
    encoding = Encoding(
        columns={"age": "number", "colour": "text"},
        features=[Feature("age", "number", cuts), Feature("colour", "text", categories=colours)],
        dropped={},
        target="class",
        label_type="text",
        classes=["no", "yes"],
        class_counts=[rows, rows],
    )
    built = [Rule(tuple(Item(*item) for item in items), label, 5, 10, weight) for items, label, weight in rules]
    return Model.build(Settings(), encoding, built, link=link, intercepts=[0, 0], bounds={})


def told(old, new):
    return {(change.kind, change.before, change.after) for change in diff_rules(old, new)}


def test_each_kind_is_told_apart():
    old = [([(0, 1, 1), (1, 1, 1)], 1, 1), ([(0, 3, 3)], 0, 1), ([(1, 2, 2)], 0, 1), ([(1, 1, 1)], 1, 1)]
    new = [([(0, 1, 1), (1, 2, 2)], 1, 1), ([(0, 3, 3)], 0, 1.1), ([(1, 1, 1)], 0, 2), ([(1, 2, 2)], 0, 1)]
    assert told(model((30, 60), old), model((33, 60), new, colours=("blue", "red"))) == {
        ("moved cut", "age <= 30 and colour=red", "age <= 33 and colour=red"),
        ("unchanged", "age > 60", "age > 60"),
        ("re-weighted", "colour=blue", "colour=blue"),
        ("lost", "colour=red", ""),  # it now speaks for the other class
        ("new", "", "colour=red"),
    }


def test_a_cut_moves_to_its_nearest_like_and_not_across_a_gap():
    old = model((10, 20, 50), [([(0, 2, 4)], 1, 1), ([(0, 4, 4)], 1, 1), ([(0, 2, 2)], 0, 1), ([(0, 1, 1)], 0, 1)])
    new = model((30, 48), [([(0, 3, 3)], 1, 1), ([(0, 2, 2)], 0, 1)])
    assert told(old, new) == {
        ("moved cut", "age > 50", "age > 48"),
        ("lost", "age > 10", ""),
        ("lost", "age <= 10", ""),
        ("lost", "age in (10, 20]", ""),
        ("new", "", "age in (30, 48]"),
    }


def test_rules_that_move_together_keep_their_weights_apart():
    old = model((50, 50.3), [([(0, 2, 3)], 1, 3), ([(0, 3, 3)], 1, 0.5)])
    new = model((58, 58.4), [([(0, 2, 3)], 1, 3), ([(0, 3, 3)], 1, 0.5)])
    assert told(old, new) == {("moved cut", "age > 50", "age > 58"), ("moved cut", "age > 50.3", "age > 58.4")}


def test_votes_that_grow_with_the_rows_are_not_reweighted():
    small, large = (model((30,), [([(0, 1, 1)], 1, rows / 2)], link="vote", rows=rows) for rows in (100, 1000))
    assert told(small, large) == {("unchanged", "age <= 30", "age <= 30")}


ranges = st.tuples(st.just(0), st.integers(1, 2), st.integers(2, 3), st.booleans())
rules = st.lists(st.tuples(st.tuples(ranges), st.integers(0, 1), st.just(1.0)), unique=True)


@given(rules, rules, st.sampled_from([(1, 2, 3), (1, 2.5, 3), (7, 8, 9)]))
def test_every_rule_appears_once_and_one_that_both_have_is_unchanged(first, second, cuts):
    old, new = model((1, 2, 3), first), model(cuts, second)
    before, after = (
        [(side.encoding.classes[rule.label], *side.lhs(rule)) for rule in side.rules] for side in (old, new)
    )
    changes = diff_rules(old, new)
    assert sorted((change.label, change.before) for change in changes if change.before) == sorted(before)
    assert sorted((change.label, change.after) for change in changes if change.after) == sorted(after)
    assert {(change.label, change.after) for change in changes if change.kind == "unchanged"} == set(before) & set(
        after
    )
