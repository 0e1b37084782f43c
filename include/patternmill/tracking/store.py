"""The MLflow store: the one that `MLFLOW_TRACKING_URI` names, or else SQLite in patternmill's home."""

import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from filelock import FileLock

from patternmill import storage

if TYPE_CHECKING:
    from mlflow import MlflowClient

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def folder() -> Path:
    return storage.home() / "mlflow"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{quote(str(folder() / 'mlflow.db'))}"


def lock() -> FileLock:
    """MLflow makes its tables, and an experiment, on first use, and fails if two processes do so at once."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(folder() / "setup.lock")


def connect() -> "MlflowClient":
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    with lock():
        return MlflowClient(tracking_uri(), registry_uri=tracking_uri())


def experiment_id(client: "MlflowClient", name: str) -> str:
    """The experiment of this name, made if need be. Without a server, its artifacts go to patternmill's home."""
    with lock():
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            served = tracking_uri().startswith("http")
            return client.create_experiment(name, None if served else (folder() / "artifacts").as_uri())
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        return experiment.experiment_id


def page(experiment: str, run_id: str) -> str:
    """The address of a run in MLflow's UI."""
    server = tracking_uri() if tracking_uri().startswith("http") else "http://127.0.0.1:5000"
    return f"{os.environ.get('PATTERNMILL_MLFLOW_URL', server).rstrip('/')}/#/experiments/{experiment}/runs/{run_id}"
