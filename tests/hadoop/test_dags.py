"""The DAGs under a real scheduler, which knows the cluster only through its connection."""

import json
import os
import signal
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests

from patternmill import hdfs, storage
from patternmill.synthetic import write_tall
from patternmill_airflow.deployment import BUNDLE
from patternmill_jobs.mrac.pipelines import TRAINING
from patternmill_jobs.pampa.pipelines import MINING
from patternmill_jobs.run import Run
from tests.hadoop.applications import applications, states, wait_for_states
from tests.hadoop.faulty import TOTALS
from tests.stack import running_stack, wait_for

pytestmark = pytest.mark.hadoop

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    extra = {"hadoop_home": os.environ["HADOOP_HOME"], "hadoop_conf_dir": os.environ["HADOOP_CONF_DIR"]}
    connection = {"conn_type": "webhdfs", "host": "localhost", "port": 9870, "extra": extra}
    local_bundle = "airflow.dag_processing.bundles.local.LocalDagBundle"
    bundles = [BUNDLE, {"name": "tests", "classpath": local_bundle, "kwargs": {"path": str(HERE / "dags")}}]
    with running_stack(
        tmp_path_factory.mktemp("home"),
        AIRFLOW_CONN_PATTERNMILL_HADOOP=json.dumps(connection),
        AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST=json.dumps(bundles),
        AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL="3600",
        AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL="1",
        HADOOP_HOME="",
        HADOOP_CONF_DIR="",
        PYTHONPATH=str(HERE.parents[1]),
    ) as running:
        yield running


def wait_for_task(stack, path, state):
    wait_for(lambda: stack.api("GET", path)["state"] == state, f"{path} to be {state}")


def start_faulty(stack, dag_id, tmp_path, fault, **conf):
    """The run's ID, its folder, and the API's path to the task that runs the job."""
    (orders := tmp_path / "orders").write_text(fault)
    run_id = stack.trigger(dag_id, data=__file__, orders=str(orders), **conf)
    tasks = f"/dags/{dag_id}/dagRuns/{run_id}/taskInstances"
    wait_for_task(stack, f"{tasks}/check", "success")
    return run_id, stack.returned(dag_id, run_id, "check"), f"{tasks}/add"


def test_clearing_a_task_kills_its_application_and_a_retry_kills_that_of_a_dead_worker(stack, tmp_path):
    run_id, folder, task = start_faulty(stack, "faulty", tmp_path, "hang")
    wait_for_states(folder, "RUNNING")
    link = stack.api("GET", f"{task}/links")["extra_links"]["YARN application"]
    assert link.endswith(applications(folder)[0]["id"]) and "FaultyJob" in requests.get(link).text

    stack.api(
        "POST", "/dags/faulty/clearTaskInstances", dag_run_id=run_id, task_ids=["add"], only_failed=False, dry_run=False
    )
    wait_for_states(folder, "KILLED")
    wait_for_states(folder, "KILLED", "RUNNING")

    (tmp_path / "orders").write_text("none")
    os.kill(int((tmp_path / "driver").read_text()), signal.SIGKILL)
    assert stack.finish("faulty", run_id) == "success"
    wait_for_states(folder, "KILLED", "KILLED", "FINISHED")
    assert stack.returned("faulty", run_id, "record")["totals"] == TOTALS
    files, path = storage.locate(folder)
    assert [file.removeprefix(path) for file in files.find(path)] == ["/add/1.json", "/check/1.json", "/run.json"]


def test_a_timeout_kills_the_application(stack, tmp_path):
    run_id, folder, _ = start_faulty(stack, "hurried", tmp_path, "hang")
    assert stack.finish("hurried", run_id) == "failed"
    assert states(folder) == ["KILLED"]


def test_a_failing_mapper_shows_its_traceback_in_the_log(stack, tmp_path):
    run_id, _, task = start_faulty(stack, "once", tmp_path, "bug", hadoop_settings=["mapreduce.map.maxattempts=1"])
    assert stack.finish("once", run_id) == "failed"
    log = json.dumps(stack.api("GET", f"{task}/logs/1"))
    assert "in map_block" in log and "ZeroDivisionError: on purpose" in log


ASKED = {
    TRAINING: {"target": "class", "preset": "paper"},
    MINING: {"min_count": 3, "bins": 2, "pruning": "paper", "max_expansions": 250},
}


@pytest.fixture(scope="module")
def started(stack, tmp_path_factory):
    """By pipeline, the local table and the run that reads its copy. The two runs go side by side, to save time.

    Each starts before its table is on HDFS, and its sensor gives up its worker slot.
    """
    local = tmp_path_factory.mktemp("tables")
    write_tall(local / "mrac_train.csv", rows=8_000, features=8)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(14, 300))).add_prefix("gene")
    wide.to_csv(local / "pampa_hd.csv", index=False)
    folder, runs = f"{hdfs.home()}/tests/{uuid.uuid4().hex}", {}
    for pipeline, values in ASKED.items():
        name, where = f"{pipeline.name}.csv", {"runner": "hadoop", "workers": 2, "wait_for": "marker"}
        run_id = stack.trigger(pipeline.name, data=f"{folder}/{name}", settle_seconds=5, **where, **values)
        runs[pipeline] = str(local / name), run_id
    for pipeline, (table, run_id) in runs.items():
        storage.copy(table, f"{folder}/{pipeline.name}.csv")
        wait_for_task(
            stack, f"/dags/{pipeline.name}/dagRuns/{run_id}/taskInstances/wait_for_input", "up_for_reschedule"
        )
    storage.write_bytes(f"{folder}/_SUCCESS", b"")
    return runs


def on_hadoop_and_in_memory(stack, started, pipeline):
    """The two results, and the jobs of the first. Each of those ran on YARN."""
    table, run_id = started[pipeline]
    request = pipeline.request.parse({**ASKED[pipeline], "data": table, "workers": 1, "report": False})
    expected = Run.start(pipeline, request, "expected").complete()
    path = f"/dags/{pipeline.name}/dagRuns/{run_id}"
    wait_for(lambda: stack.api("GET", path)["state"] in ("success", "failed"), pipeline.name, seconds=1200)
    assert stack.finish(pipeline.name, run_id) == "success"
    run = Run(pipeline, stack.returned(pipeline.name, run_id, "check"))
    jobs = [job for stage in pipeline.names for manifest in run.manifests(stage) for job in manifest.jobs]
    wait_for_states(run.url, *["FINISHED"] * len(jobs))
    return run.result, expected, jobs


def test_training_on_one_csv_gives_the_model_of_memory(stack, started):
    found, expected, jobs = on_hadoop_and_in_memory(stack, started, TRAINING)
    assert storage.read_bytes(found["files"]["model"]) == storage.read_bytes(expected["files"]["model"])
    assert expected["metrics"]["rules"] > 10
    assert (jobs[0].mappers, jobs[0].reducers) == (2, 2)


def test_mining_in_three_rounds_gives_the_itemsets_of_memory(stack, started):
    *results, _ = on_hadoop_and_in_memory(stack, started, MINING)
    found, expected = (pq.read_table(pa.BufferReader(storage.read_bytes(one["files"]["itemsets"]))) for one in results)
    assert found.to_pylist() == expected.to_pylist() and len(found) > 1_000
    assert results[0]["metrics"]["rounds"] >= 3
