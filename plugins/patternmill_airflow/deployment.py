"""An Airflow of patternmill's own, for `patternmill run` and `patternmill up`."""

import json
import os
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from filelock import FileLock

from patternmill import storage
from patternmill.errors import InputError, JobError
from patternmill.progress import Progress
from patternmill.threads import available_cores
from patternmill.tracking import store

BUNDLE = {"name": "patternmill", "classpath": "patternmill_airflow.bundle.PatternmillBundle", "kwargs": {}}


def prepare(name: str) -> Path:
    """Point this process and its children at the Airflow home of this name, and make or upgrade its database."""
    folder = storage.home() / name
    try:
        migrated = folder / f"migrated-{version('apache-airflow-core')}"
    except PackageNotFoundError:
        raise InputError("Airflow is not installed. Install patternmill with its extra `airflow`.") from None
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ.update(AIRFLOW_HOME=str(folder), PATTERNMILL_HOME=str(storage.home()))
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    for name, value in _defaults().items():
        os.environ.setdefault(name, value)
    with FileLock(folder / "setup.lock"):
        if not migrated.exists():
            with Progress("Setting up Airflow's database"):
                airflow("db", "migrate")
            migrated.touch()
    return folder


def airflow(*arguments: str) -> str:
    """Run Airflow's own command, and return what it printed."""
    ended = subprocess.run([sys.executable, "-m", "airflow", *arguments], capture_output=True, text=True)
    if ended.returncode:
        raise JobError(f"`airflow {' '.join(arguments)}` failed:\n{ended.stdout}{ended.stderr}")
    return ended.stdout


def _defaults() -> dict[str, str]:
    return {
        **store.QUIET,
        "DO_NOT_TRACK": "true",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__PARALLELISM": str(max(2, available_cores())),
        "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps([BUNDLE]),
        "AIRFLOW__DAG_PROCESSOR__PARSING_PROCESSES": "1",
        "AIRFLOW__SCHEDULER__ORPHANED_TASKS_CHECK_INTERVAL": "30",
    }
