"""Speedup, trend and ranks, held against the MRAC paper's own tables and against SciPy."""

import csv
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from patternmill.errors import InputError
from patternmill.experiments import history, published, speedup
from patternmill.experiments.ranking import rank
from patternmill.reports.sweep import write_export, write_report


def cell(workers, seconds, date="2026-01-01", **others):
    facts = {"sweep": "s", "algorithm": "mrac", "data": "d.csv", "fraction": "1.0", "runner": "local", "repeat": "1"}
    facts |= {"status": "finished", "machine": "m", "code": "c", "fingerprint": "f", "cores": 12, "started": 0}
    facts |= {"mappers": workers, "reducers": workers, "stage_seconds.mine_rules": seconds}
    return {**facts, "workers": str(workers), "seconds": seconds, "date": date, **others}


def points(*cells):
    return speedup.points(history.as_frame(list(cells)))


def test_table_7_times_give_its_speedups():
    table = points(cell(6, 5007), cell(9, 3666), cell(12, 3078)).round(2)
    assert list(table["speedup"]) == [6, 8.19, 9.76]
    assert list(table["utilization"]) == [1, 0.91, 0.81]


def test_table_8_times_give_its_speedups():
    seconds = published.MRAC_SECONDS
    assert list(speedup.speedup(seconds.index, seconds["Parallel FP-Growth"]).round(2)) == [6, 7.48, 8.11]
    assert list(speedup.speedup(seconds.index, seconds["Coverage pruning"]).round(2)) == [6, 8.70, 11.09]


def test_table_4_gives_table_5():
    table = published.mrac_accuracy()
    assert list(table.mean()) == pytest.approx([89.34, 83.20, 91.15, 82.83, 92.29, 83.03, 89.21, 83.06], abs=0.006)
    ranking = rank(table.xs("test", axis="columns", level=1))
    assert ranking.ranks.round(4).to_dict() == {"MRAC": 2.2778, "CBA": 2.4444, "CBA2": 2.5556, "CPAR": 2.7222}
    assert ranking.p_value == pytest.approx(0.778942075401, abs=1e-11)
    assert ranking.worse == []


@pytest.mark.parametrize("seed", range(5))
def test_ranking_agrees_with_scipy_and_with_holms_steps(seed):
    scores = pd.DataFrame(np.random.default_rng(seed).normal([0, -0.3, -1, -2], size=(12, 4)), columns=list("abcd"))
    ranking, chi2 = rank(scores), stats.friedmanchisquare(*scores.to_numpy().T).statistic
    assert ranking.p_value == pytest.approx(stats.f.sf(11 * chi2 / (12 * 3 - chi2), 3, 33))
    gaps = (ranking.ranks - ranking.ranks.min()).iloc[1:]
    steps = sorted((math.erfc(gap / math.sqrt(4 * 5 / (6 * 12)) / math.sqrt(2)), name) for name, gap in gaps.items())
    rejected = []
    for step, (p_value, name) in enumerate(steps):
        if p_value >= 0.05 / (3 - step):
            break
        rejected.append(name)
    assert sorted(ranking.worse) == sorted(rejected) and "d" in rejected


def test_two_data_sets_that_agree_prove_nothing():
    ranking = rank(pd.DataFrame({"a": [2, 2], "b": [1, 1]}))
    assert (ranking.p_value, ranking.worse) == (0.5, [])


def test_repeats_give_a_median_and_a_spread():
    table = points(cell(1, 10), cell(1, 8), cell(1, 90), cell(2, 5), cell(2, 0.1, status="differs"))
    assert table[["seconds", "fastest", "slowest", "repeats", "speedup"]].values.tolist() == [
        [10, 8, 90, 3, 1],
        [5, 5, 5, 1, 2],
    ]


@pytest.mark.parametrize("other", ["date", "code", "machine", "fingerprint", "runner", "settings"])
def test_speedup_compares_only_like_with_like(other):
    assert list(points(cell(1, 100), cell(2, 5, **{other: "2026-02-02"}))["speedup"]) == [1, 2]


def test_a_curve_never_mixes_two_versions_of_the_code():
    cells = [cell(1, 9), cell(2, 5), cell(2, 4, code="new", started=1), cell(1, 7, runner="memory")]
    assert sorted(speedup.newest(history.as_frame(cells))["seconds"]) == [4, 7]


def test_the_reference_is_the_fewest_workers_that_finished():
    assert list(points(cell(1, None, status="timed out"), cell(2, 6), cell(4, 4))["speedup"]) == [2, 3]


def test_doubtful_cells_get_a_note():
    table = points(cell(1, 1), cell(2, 1, cores_taken=1), cell(4, 1, mappers=1, reducers=0), cell(16, 1))
    assert list(table["notes"]) == [
        *("", "other processes took its cores", "fewer tasks than workers", "more workers than cores")
    ]


def test_a_slowdown_is_marked_and_noise_is_not():
    days = [(1, 10, "c"), (2, 11, "c"), (3, 10, "c"), (3, 25, "c"), (4, 33, "new"), (5, 9, "new")]
    table = points(*(cell(1, seconds, f"2026-01-0{day}", code=code) for day, seconds, code in reversed(days)))
    assert list(table["slowdown"]) == ["", "", "", "200% slower, with new code", ""]


def test_the_report_has_a_section_for_each_dimension_and_keeps_text_as_text(tmp_path):
    sizes = published.MRAC_SIZES.stack().items()
    cells = [cell(cores, seconds, fraction=str(part), data="<b>.csv") for (part, cores), seconds in sizes]
    wide = {"sweep": "wide", "algorithm": "pampa_hd", "rounds": 3, "shortest_mining_task": 1, "longest_mining_task": 2}
    cells += [cell(2, 4, max_expansions=most, min_count=count, **wide) for most in "19" for count in "56"]
    cells += [cell(2, 1, "2025-12-31", max_expansions="1", min_count="5", **wide)]
    cells += [cell(1, None, sweep="broken", status="failed", error="=1+1")]
    write_report(tmp_path / "report.html", history.as_frame(cells))
    page = (tmp_path / "report.html").read_text()
    for text in ("data size", "against min_count", "load balance", "300% slower", "other hardware", "Table II", "9.76"):
        assert text in page
    assert "<b>" not in page and "did not finish" in page
    with pytest.raises(InputError, match="date='2020-01-01' has no cells"):
        write_report(tmp_path / "none.html", history.as_frame(cells), "2020-01-01")

    write_export(tmp_path / "cells.csv", history.as_frame(cells))
    rows = list(csv.DictReader((tmp_path / "cells.csv").read_text().splitlines()))
    assert len(rows) == len(cells) and (rows[0]["error"], rows[0]["speedup"]) == ("'=1+1", "")
    (fastest,) = (row for row in rows if (row["workers"], row["fraction"]) == ("12", "1"))
    assert (fastest["seconds"], fastest["speedup"][:4], fastest["utilization"][:4]) == ("3078", "9.76", "0.81")
