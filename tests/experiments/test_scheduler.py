"""Both experiments under a real scheduler, from a backfill and from the form."""

import csv
import json
import os
import subprocess
import sys
from datetime import datetime
from itertools import pairwise

import pytest
import requests

from patternmill.synthetic import write_tall
from tests.stack import browser_page, patternmill, running_stack, wait_for

DAG = "speedup_sweep"
DATES = ["2026-01-01", "2026-01-02", "2026-01-03"]
CLASSIFIERS = {"bayes": {"class": "sklearn.naive_bayes.GaussianNB"}}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with running_stack(home, AIRFLOW__PATTERNMILL__CLASSIFIERS=json.dumps(CLASSIFIERS)) as stack:
        stack.wait_for_dag(DAG)
        yield stack


def backfill(stack, dates, conf):
    """Airflow's own command, with no flag but the dates and the conf. Gives the first line of each date's summary."""
    command = [sys.executable, "-m", "airflow", "backfill", "create", f"--dag-id={DAG}"]
    command += [f"--from-date={dates[0]}", f"--to-date={dates[-1]}", f"--dag-run-conf={json.dumps(conf)}"]
    subprocess.run(command, check=True, env={**os.environ, "AIRFLOW_HOME": str(stack.home / "airflow")})
    runs = sorted(run["dag_run_id"] for run in stack.runs(DAG) if (run["logical_date"] or "")[:10] in dates)
    assert [stack.finish(DAG, run) for run in runs] == ["success"] * len(dates)
    for ended in stack.api("GET", f"/backfills?dag_id={DAG}")["backfills"]:  # Airflow takes 30 s to allow the next
        requests.put(f"{stack.url}/api/v2/backfills/{ended['id']}/cancel", headers=stack.headers)
    return [stack.returned(DAG, run, "report")["summary"][0] for run in runs]


def exported(stack, name):
    patternmill("sweeps", "export", f"--name={name}", f"--out={stack.home}/cells.csv", PATTERNMILL_HOME=str(stack.home))
    return list(csv.DictReader((stack.home / "cells.csv").read_text().splitlines()))


def test_a_backfill_fills_each_date_once_and_a_changed_one_adds_its_cells(stack, tmp_path):
    for seed, date in enumerate(DATES):
        write_tall(tmp_path / f"{date}.csv", 1000, 3, seed)
    conf = {"algorithm": "mrac", "data": f"{tmp_path}/{{date}}.csv", "target": "class", "preset": "paper"}
    conf |= {"runner": "memory", "workers": [1], "repeats": 1}
    assert backfill(stack, DATES, conf) == [
        f"mrac on {date}: 1 cells, 1 run now and 0 before; 1 finished" for date in DATES
    ]

    assert backfill(stack, DATES[:1], conf) == [f"mrac on {DATES[0]}: 1 cells, 0 run now and 1 before; 1 finished"]
    changed = backfill(stack, DATES[2:], conf | {"workers": [1, 2]})
    assert changed == [f"mrac on {DATES[2]}: 2 cells, 1 run now and 1 before; 2 finished"]

    cells = exported(stack, "mrac")
    assert [(cell["date"], cell["workers"]) for cell in cells] == [*((date, "1") for date in DATES), (DATES[2], "2")]
    assert len({cell["fingerprint"] for cell in cells}) == 3
    assert float(cells[3]["speedup"]) == pytest.approx(float(cells[2]["seconds"]) / float(cells[3]["seconds"]))
    spans = sorted((datetime.fromisoformat(cell["started"]).timestamp(), float(cell["seconds"])) for cell in cells)
    assert all(start + seconds < following for (start, seconds), (following, _) in pairwise(spans))

    # Once there are earlier dates, today's run falls due. With no sweep in the config, it does nothing.
    (run,) = wait_for(lambda: [run["dag_run_id"] for run in stack.runs(DAG) if run["run_type"] == "scheduled"], "today")
    assert stack.finish(DAG, run) == "success"
    tasks = stack.api("GET", f"/dags/{DAG}/dagRuns/{run}/taskInstances")["task_instances"]
    assert {task["state"] for task in tasks if task["task_id"] != "cells_ended"} == {"skipped"}


def test_a_sweep_from_the_form_outlives_a_failed_cell_and_opens_its_report(stack):
    fields = {"name": "typed", "sweep": "pampa_reducers_small", "data": "wide:8x300", "runner": "memory"}
    with browser_page() as page:
        stack.sign_in(page)
        run = stack.start_from_form(page, DAG, **fields, workers="2", min_count="3\n9, 4", repeats=1)
        assert stack.finish(DAG, run) == "success"
        summary = stack.returned(DAG, run, "report")["summary"]
        assert summary[0].endswith("2 finished, 1 failed") and summary[-1].startswith("min_count=9, repeat=1: failed")

        page.goto(f"{stack.url}/dags/{DAG}/runs/{run}/tasks/report/details")
        page.get_by_role("link", name="Report", exact=True).click()
        page.wait_for_url("**/patternmill/reports/*")
        assert page.get_by_role("img", name="Time against min_count").evaluate("image => image.naturalWidth") > 0
        assert "Cells that did not finish" in page.inner_text("body")


def test_a_study_runs_a_classifier_that_the_deployment_names(stack, tmp_path):
    for seed in range(2):
        write_tall(tmp_path / f"{seed}.csv", 200, 3, seed)
    run = stack.trigger("accuracy_study", data=str(tmp_path), folds=2, methods=["tree", "bayes"])
    assert stack.finish("accuracy_study", run) == "success"
    metrics = stack.returned("accuracy_study", run, "report")["metrics"]
    assert metrics["tree.training"] == 100 and 50 < metrics["bayes.test"] < 100
    assert metrics["tree.rank"] + metrics["bayes.rank"] == 3
