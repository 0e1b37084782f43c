"""Airflow and MLflow on this machine's loopback address, for as long as one command runs."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import requests
from filelock import FileLock, Timeout

from patternmill.errors import InputError, JobError
from patternmill.progress import Progress
from patternmill.tracking import store
from patternmill_airflow import deployment

HOST = "127.0.0.1"
USER = "admin"
SECONDS_TO_START = 300
SECONDS_TO_STOP = 15


class Servers(NamedTuple):
    airflow_url: str
    mlflow_url: str
    passwords: Path
    logs: Path
    processes: dict[str, subprocess.Popen[bytes]]

    def check(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise JobError(f"The {name} ended with status {process.returncode}. See {self.logs / name}.log.")

    def answer(self) -> bool:
        with requests.Session() as session, suppress(requests.RequestException):
            session.trust_env = False  # no proxy for loopback
            health = session.get(f"{self.airflow_url}/api/v2/monitor/health", timeout=10).json()
            parts = [health[part]["status"] for part in ("metadatabase", "scheduler", "dag_processor")]
            return set(parts) == {"healthy"} and session.get(f"{self.mlflow_url}/health", timeout=10).ok
        return False


@contextmanager
def serving(port: int, mlflow_port: int) -> Iterator[Servers]:
    """Start everything, wait until it answers, and stop it all at the end."""
    _check_free("--port", port)
    _check_free("--mlflow-port", mlflow_port)
    airflow_url, mlflow_url = f"http://{HOST}:{port}", f"http://{HOST}:{mlflow_port}"
    folder = deployment.prepare("airflow")
    store.connect()  # makes MLflow's tables before its server and the tasks race to
    servers = Servers(airflow_url, mlflow_url, _passwords(folder), folder / "servers", {})
    servers.logs.mkdir(exist_ok=True)
    environment = {
        **os.environ,
        "AIRFLOW__API__BASE_URL": airflow_url,
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{airflow_url}/execution/",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(servers.passwords),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "PATTERNMILL_MLFLOW_URL": mlflow_url,
    }
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "up.lock", timeout=0))
        except Timeout:
            raise InputError(f"`patternmill up` is running already for {folder.parent}. Stop that one first.") from None
        stack.callback(_stop, servers.processes)
        for name, command in _commands(port, mlflow_port).items():
            log = stack.enter_context((servers.logs / f"{name}.log").open("ab"))
            servers.processes[name] = subprocess.Popen(
                [sys.executable, "-m", *command], stdout=log, stderr=log, env=environment, start_new_session=True
            )
        _wait_for(servers)
        yield servers


def _commands(port: int, mlflow_port: int) -> dict[str, list[str]]:
    """`airflow standalone` would bind its log servers to every interface, so the parts start one by one."""
    listen = ["--workers=1", f"--host={HOST}"]
    mlflow_store = [
        f"--backend-store-uri={store.tracking_uri()}",
        f"--artifacts-destination={store.folder()}/artifacts",
    ]
    return {
        "api-server": ["airflow", "api-server", *listen, f"--port={port}"],
        "scheduler": ["airflow", "scheduler", "--skip-serve-logs"],
        "dag-processor": ["airflow", "dag-processor"],
        "mlflow-server": ["mlflow", "server", *listen, f"--port={mlflow_port}", *mlflow_store],
    }


def _check_free(flag: str, port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} is taken, or cannot be used ({error}). Choose another with {flag}.") from None


def _passwords(folder: Path) -> Path:
    """Airflow would make this file readable to all, and write the password to its log."""
    path = folder / "passwords.json"
    if not path.exists():
        path.touch(mode=0o600)
        path.write_text(json.dumps({USER: secrets.token_urlsafe(16)}))
    return path


def _wait_for(servers: Servers) -> None:
    deadline = time.monotonic() + SECONDS_TO_START
    with Progress("Starting Airflow and MLflow"):
        while not servers.answer():
            servers.check()
            if time.monotonic() > deadline:
                raise JobError(f"The servers did not answer within {SECONDS_TO_START} s. See {servers.logs}.")
            time.sleep(0.5)


def _stop(processes: dict[str, subprocess.Popen[bytes]]) -> None:
    """Ask the servers, and the tasks that they started, to end; kill what is left."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C must not leave some behind
    family: list[psutil.Process] = []
    for process in processes.values():
        with suppress(psutil.NoSuchProcess):
            server = psutil.Process(process.pid)
            family += [server, *server.children(recursive=True)]
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for member in family:
            with suppress(psutil.NoSuchProcess):
                end(member)
        _, family = psutil.wait_procs(family, SECONDS_TO_STOP)
