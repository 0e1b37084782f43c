"""The DAGs under a real scheduler, which knows the cluster only through its connection."""

import json
import os
import signal
from pathlib import Path

import pytest
import requests

from patternmill import storage
from patternmill.synthetic import write_tall
from patternmill_airflow.deployment import BUNDLE
from patternmill_jobs.mrac.pipelines import TRAINING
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


def start_faulty(stack, dag_id, tmp_path, fault, **conf):
    """The run's ID, its folder, and the API's path to the task that runs the job."""
    (orders := tmp_path / "orders").write_text(fault)
    run_id = stack.trigger(dag_id, data=__file__, orders=str(orders), **conf)
    tasks = f"/dags/{dag_id}/dagRuns/{run_id}/taskInstances"
    wait_for(lambda: stack.api("GET", f"{tasks}/check")["state"] == "success", "the run's folder")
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


def in_memory(pipeline, **values):
    run = Run.start(pipeline, pipeline.request.parse({**values, "runner": "memory", "workers": 1}), "expected")
    return run.complete()


def finished_on_hadoop(stack, pipeline, run_id):
    """The run, and all its jobs. Each of them ran on YARN."""
    assert stack.finish(pipeline.name, run_id) == "success"
    run = Run(pipeline, stack.returned(pipeline.name, run_id, "check"))
    jobs = [
        job for stage in pipeline.names for manifest in run.manifests(stage) for job in manifest.jobs if job.mappers
    ]
    assert states(run.url) == ["FINISHED"] * len(jobs)
    return run, jobs


def trigger_before_the_data(stack, pipeline, **values):
    """Start a run whose input is still to come, and see its sensor give up its worker slot."""
    run_id = stack.trigger(pipeline.name, runner="hadoop", workers=2, wait_for="marker", settle_seconds=1, **values)
    sensor = f"/dags/{pipeline.name}/dagRuns/{run_id}/taskInstances/wait_for_input"
    wait_for(lambda: stack.api("GET", sensor)["state"] == "up_for_reschedule", "the sensor to wait")
    return run_id


def test_training_on_one_csv_gives_the_model_of_memory(stack, folder, tmp_path):
    write_tall(local := f"{tmp_path}/table.csv", rows=8_000, features=8)
    run_id = trigger_before_the_data(stack, TRAINING, data=f"{folder}/table.csv", target="class", preset="paper")
    storage.copy(local, f"{folder}/table.csv")
    storage.write_bytes(f"{folder}/_SUCCESS", b"")
    expected = in_memory(TRAINING, data=local, target="class", preset="paper", report=False)
    run, jobs = finished_on_hadoop(stack, TRAINING, run_id)
    assert storage.read_bytes(run.result["files"]["model"]) == storage.read_bytes(expected["files"]["model"])
    assert expected["metrics"]["rules"] > 10
    assert (jobs[0].mappers, jobs[0].reducers) == (2, 2)
