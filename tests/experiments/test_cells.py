"""What makes a cell's time trustworthy, with real processes and a real MLflow store, below Airflow."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import psutil
import pytest

from patternmill.errors import InputError
from patternmill.experiments import history
from patternmill.synthetic import write_tall
from patternmill.tracking import store
from patternmill_jobs.sweeps import sweep
from patternmill_jobs.sweeps.conclusion import conclude
from patternmill_jobs.sweeps.grid import grid
from patternmill_jobs.sweeps.request import SweepRequest
from patternmill_jobs.sweeps.timing import Order
from patternmill_jobs.sweeps.turn import turn
from tests.stack import wait_for

MRAC = {"algorithm": "mrac", "data": "tall:2000x4", "target": "class", "preset": "paper", "runner": "memory"}

# Tells what each run of a cell's process had to load, and where and on what it ran.
WATCHED_CELL = """
import json, os, sys, msgspec
from numba.core import event
from patternmill_jobs.run import Run
from patternmill_jobs.sweeps import timing

def watched(run, complete=Run.complete):
    modules, finished = set(sys.modules), sum(len(run.manifests(stage)) for stage in run.pipeline.names)
    with event.install_recorder("numba:compiler_lock") as kernels:
        result = complete(run)
    loaded = [*(set(sys.modules) - modules), *["a kernel"] * len(kernels.buffer)]
    print(json.dumps({"loaded": loaded, "finished": finished, "cores": len(os.sched_getaffinity(0))}))
    return result

Run.complete = watched
timing._rehearse_and_run(msgspec.json.decode(sys.argv[1], type=timing.Order))
"""

TASK = """
import sys, msgspec
from patternmill_jobs.sweeps import grid, sweep, turn
with turn.turn() as lock:
    sweep.measure(msgspec.json.decode(sys.argv[1], type=grid.Cell), lock, {})
"""


pytestmark = pytest.mark.usefixtures("module_home")


def cells(name, **changes):
    return grid(SweepRequest.parse({**MRAC, "name": name, "workers": 1, "repeats": 1, **changes}), "2026-01-01")


def measure(cell):
    with turn() as lock:
        measured = sweep.measure(cell, lock, {})
    return measured and measured[0]


def tasks_of(process):
    """The mappers and reducers under a process."""
    return [child for parent in process.children() for child in parent.children()]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines a process to cores")
def test_the_timed_run_loads_nothing_reuses_nothing_and_has_only_its_cores(tmp_path):
    write_tall(tmp_path / "rows.csv", 2000, 4)
    order = msgspec.json.encode(Order(cells("watched")[0], str(tmp_path / "rows.csv"), compiled=True))
    printed = subprocess.check_output([sys.executable, "-c", WATCHED_CELL, order])
    rehearsal, timed = map(json.loads, printed.splitlines())
    assert "a kernel" in rehearsal["loaded"]
    assert timed == {"loaded": [], "finished": 0, "cores": 1}


def test_two_runs_at_once_measure_a_cell_once_and_only_changes_add_cells(tmp_path, monkeypatch):
    write_tall(data := tmp_path / "2026-01-01.csv", 2000, 4)
    asked = {"name": "keys", "data": str(tmp_path / "{date}.csv")}
    first, second = both = cells(**asked, workers=[1, 64])
    with ThreadPoolExecutor() as pool:
        assert sorted(map(bool, pool.map(measure, [first, first]))) == [False, True]
    assert sweep.missing(both) == [second]
    assert measure(second).status == "finished" and sweep.missing(both) == []

    recorded = history.cells("keys")
    assert recorded["digest"].nunique() == 1 and list(recorded["workers"]) == [1, 64]
    assert list(recorded.filter(like=history.STAGE).sum(axis="columns")) == pytest.approx(list(recorded["seconds"]))
    assert recorded[["peak_memory", "longest_mining_task", "mappers", "reducers"]].min(axis=None, skipna=False) > 0
    assert ("more workers than cores" in conclude(both, 2)["summary"][2]) == (os.cpu_count() < 64)

    for change in ({"min_support": 0.2}, {"fraction": 0.5}, {"settings": "max_length=2"}, {"runner": "local"}):
        assert len(sweep.missing(cells(**asked, **change))) == 1
    for owner, name in ((sweep, "code_version"), (sweep.machine, "describe")):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, lambda: "another")
            assert sweep.missing(both) == both
    write_tall(data, 2000, 4, seed=1)
    assert sweep.missing(both) == both


def test_a_result_that_differs_fails_the_sweep():
    first, second = both = cells("differs", repeats=2, min_support=0.05)
    measure(first)
    store.connect().set_tag(history.cells("differs")["run_id"][0], "digest", "another")
    assert measure(second).status == "differs"
    assert "Its result is not that of differs 2026-01-01" in conclude(both, 2)["failure"]


def test_a_sweep_of_which_no_cell_can_start_is_refused():
    with pytest.raises(InputError, match="target='klass' is not a column"):
        sweep.missing(cells("refused", target="klass"))


def test_a_cell_that_times_out_is_recorded_and_waits_for_more_time(home):
    (cell,) = cells("slow", timeout=0.001)
    assert measure(cell).status == "timed out"
    assert sweep.missing([cell]) == [] and len(sweep.missing(cells("slow", timeout=5))) == 1
    assert "1 timed out" in conclude([cell], 1)["failure"] and not list(home.glob("runs/*/cell-*"))


def test_a_killed_cell_is_recorded_and_leaves_no_process(home):
    (cell,) = cells("killed", runner="local")
    frozen = []

    def freeze_a_task_and_kill_its_driver():
        frozen.extend(wait_for(lambda: tasks_of(psutil.Process()), "a task"))
        frozen[0].suspend()  # so that it cannot end by itself
        frozen[0].parent().kill()

    threading.Thread(target=freeze_a_task_and_kill_its_driver).start()
    assert "was killed" in measure(cell).error
    wait_for(lambda: is_gone(frozen[0]), "the task's end", 10)
    assert list(history.cells("killed")["status"]) == ["failed"] and not list(home.glob("runs/*/cell-*"))


def test_a_cell_dies_with_its_airflow_task_and_is_taken_up_again(home):
    (cell,) = cells("orphan", runner="local")
    with subprocess.Popen([sys.executable, "-c", TASK, msgspec.json.encode(cell)]) as airflow_task:
        task = wait_for(lambda: tasks_of(psutil.Process(airflow_task.pid)), "a task")[0]
        task.suspend()
        family = [task, task.parent()]
        airflow_task.kill()
    wait_for(lambda: all(map(is_gone, family)), "the cell's end", 10)
    with turn():
        assert not list(home.glob("runs/*/cell-*"))
    assert list(history.cells("orphan")["status"]) == ["unfinished"] and sweep.missing([cell]) == [cell]
