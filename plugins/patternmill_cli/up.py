"""`patternmill up`"""

import signal
import time
from contextlib import suppress
from typing import Annotated

import typer


def up(
    port: Annotated[int, typer.Option(help="Airflow's port.")] = 8080,
    mlflow_port: Annotated[int, typer.Option(help="MLflow's port.")] = 5000,
) -> None:
    """Serve Airflow and MLflow on 127.0.0.1 until Ctrl-C."""
    from patternmill_airflow.servers import USER, serving

    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(port, mlflow_port) as servers:
        print(f"Airflow: {servers.airflow_url}\nMLflow:  {servers.mlflow_url}")
        print(f"Sign in as {USER}, with the password in {servers.passwords}\nCtrl-C stops everything.", flush=True)
        while True:
            servers.check()
            time.sleep(1)
