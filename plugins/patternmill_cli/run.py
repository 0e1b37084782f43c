"""`patternmill run`"""

import json
from typing import Annotated

import typer

from patternmill.errors import InputError
from patternmill_cli import terminal
from patternmill_cli.flags import AsJson


def run(
    dag_id: Annotated[str, typer.Argument(help="Such as mrac_train or pampa_hd.")],
    conf: Annotated[str, typer.Option(help="The DAG's params, as a JSON object.")] = "{}",
    as_json: AsJson = False,
) -> None:
    """Run a DAG once through Airflow, with no servers."""
    from patternmill_airflow.single_run import run_dag

    try:
        values = json.loads(conf)
    except ValueError as error:
        raise InputError(f"--conf is not JSON: {error}.") from None
    if not isinstance(values, dict):
        raise InputError('--conf must be a JSON object, such as {"data": "table.csv"}.')
    with terminal.showing_log("patternmill_jobs.launcher"):
        result = run_dag(dag_id, values)
    files = [f"{name}: {url}" for name, url in result.get("files", {}).items()]
    terminal.show([*result["summary"], *files], result, as_json)
