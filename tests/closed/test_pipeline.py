"""The jobs give the library's result, however the work is cut up or interrupted."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from patternmill import InputError, closed_itemsets
from patternmill.closed.findings.export import read_itemsets
from patternmill_jobs.pampa import stages
from patternmill_jobs.pampa.pipelines import MINING
from patternmill_jobs.run import Run

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 120)).round(2)).add_prefix("g")


@pytest.fixture
def data(tmp_path):
    FRAME.to_csv(tmp_path / "wide.csv", index=False)
    return tmp_path / "wide.csv"


def start(data, **settings):
    values = {"data": str(data), "min_count": 3, "bins": 3, "report": False, "workers": 2} | settings
    return Run.start(MINING, MINING.request.parse(values), "test")


def assert_same(result, **settings):
    expected = closed_itemsets(FRAME, **{"min_count": 3, "bins": 3} | settings).to_pandas()
    assert result["metrics"]["itemsets"] == len(expected) > 0
    pd.testing.assert_frame_equal(read_itemsets(result["files"]["itemsets"]), expected)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("pruning", ["canonical", "paper"])
@pytest.mark.parametrize("max_expansions", [None, 1, 40])
def test_the_result_is_the_same_in_every_mode(data, workers, pruning, max_expansions):
    result = start(data, workers=workers, pruning=pruning, max_expansions=max_expansions).complete()
    assert_same(result)
    assert (result["metrics"]["rounds"] > 1) == bool(max_expansions)
    assert sum(one["itemsets"] for one in result["rounds"]) == result["metrics"]["itemsets"]


def test_the_local_runner_gives_the_same_bytes(data):
    local = start(data, runner="local", pruning="paper", max_expansions=300).complete()
    memory = start(data).complete()
    assert local["metrics"]["rounds"] > 1
    assert Path(local["files"]["itemsets"]).read_bytes() == Path(memory["files"]["itemsets"]).read_bytes()


def test_small_splits_files_and_rounds_change_nothing(data, monkeypatch):
    monkeypatch.setattr(stages, "even_splits", lambda table, _workers: table.splits(1500))
    monkeypatch.setattr("patternmill_jobs.pampa.expand_job._FILE_ITEMS", 50)
    monkeypatch.setattr("patternmill.closed.miner.STEP_WORK", 1 << 21)
    monkeypatch.setitem(stages.ROUND_SECONDS, "memory", 0)
    result = start(data).complete()
    assert_same(result)
    assert result["metrics"]["rounds"] > 1


@pytest.mark.parametrize("settings", [{"min_count": None, "top_k": 25, "min_length": 3}, {"maximal": True}])
def test_options_reach_the_jobs(data, settings):
    assert_same(start(data, **settings).complete(), **settings)


@pytest.mark.parametrize("pruning", ["canonical", "paper"])
def test_counting_agrees_with_listing(data, pruning):
    listed, counted = start(data).complete(), start(data, count_only=True, pruning=pruning).complete()
    assert counted["metrics"]["itemsets"] == listed["metrics"]["itemsets"]
    assert counted["digest"] == listed["digest"].partition("-")[0]
    assert not counted["files"]


def test_the_digest_tells_apart_other_itemsets_with_the_same_counts(data):
    digest = start(data).complete()["digest"]
    assert start(data, workers=3, pruning="paper", max_expansions=40).complete()["digest"] == digest
    FRAME.iloc[:, ::-1].to_csv(data, index=False)
    other = start(data).complete()["digest"]
    assert other != digest and other.partition("-")[0] == digest.partition("-")[0]


def test_numbers_can_stand_for_categories(tmp_path):
    (tmp_path / "codes.csv").write_text("zip,size\n10,1\n10,2\n20,3\n30,4\n")
    result = start(tmp_path / "codes.csv", min_count=2, bins=4, categorical=["zip"]).complete()
    assert read_itemsets(result["files"]["itemsets"])["items"].tolist() == [("zip=10",)]


@pytest.mark.parametrize("pruning", ["canonical", "paper"])
def test_an_interrupted_run_goes_on_from_its_last_round(data, monkeypatch, pruning):
    expand, rounds = stages.expand, []

    def interrupted_once(stage):
        result = expand(stage)
        rounds.append(stage.round)
        if rounds == [1, 2]:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(stages, "expand", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        start(data, max_expansions=1, pruning=pruning).complete()
    assert_same(start(data, max_expansions=1, pruning=pruning).complete())
    assert rounds[:3] == [1, 2, 2]


@pytest.mark.parametrize("share", [0.05, 0.9])
def test_a_run_over_budget_names_a_threshold_that_works(data, share):
    budget = int(share * len(closed_itemsets(FRAME, min_count=3, bins=3)))
    with pytest.raises(InputError, match="max_itemsets") as raised:
        start(data, max_itemsets=budget).complete()
    fitting = int(re.search(r"Pass min_count=(\d+)", str(raised.value))[1])
    assert_same(start(data, max_itemsets=budget, min_count=fitting).complete(), min_count=fitting)
