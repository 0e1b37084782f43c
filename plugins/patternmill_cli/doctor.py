"""`patternmill doctor`"""

import tempfile
from collections.abc import Callable
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import Annotated, NamedTuple

import typer

from patternmill.errors import InputError, JobError
from patternmill_cli import terminal
from patternmill_cli.flags import AsJson
from patternmill_jobs.request import Runner


class Check(NamedTuple):
    name: str
    run: Callable[[], str]
    needs: tuple[str, ...] = ()


def doctor(
    runner: Annotated[Runner, typer.Option(help="With hadoop, also check the cluster, by a real job.")] = "memory",
    queue: Annotated[str | None, typer.Option(help="The YARN queue of that job.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check that all is in place, and name the cure for what is not."""
    checks = [Check("Home", _home), Check("Airflow", _airflow), *(_of_hadoop(queue) if runner == "hadoop" else ())]
    found: dict[str, dict[str, str]] = {}
    for check in checks:
        if unmet := [name for name in check.needs if found[name]["status"] != "ok"]:
            found[check.name] = {"status": "skipped", "detail": f"needs {', '.join(unmet)}"}
            continue
        try:
            found[check.name] = {"status": "ok", "detail": check.run()}
        except (InputError, JobError, OSError) as error:
            found[check.name] = {"status": "failed", "detail": str(error)}
    lines = [f"{result['status']:8} {name:14} {result['detail']}" for name, result in found.items()]
    terminal.show(lines, found, as_json)
    raise typer.Exit(int(any(result["status"] == "failed" for result in found.values())))


def _home() -> str:
    from patternmill.storage import home

    try:
        home().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home()).close()
    except OSError as error:
        raise InputError(f"{home()} cannot be written: {error.strerror}. Set PATTERNMILL_HOME elsewhere.") from None
    return f"{home()} can be written"


def _airflow() -> str:
    try:
        return f"Airflow {version('apache-airflow-core')} and MLflow {version('mlflow')}"
    except PackageNotFoundError:
        return "not installed; only the DAGs need the extra `airflow`"


def _of_hadoop(queue: str | None) -> list[Check]:
    from patternmill_jobs.hadoop import checks, streaming

    first = [
        Check("Java", checks.java),
        Check("Hadoop", checks.hadoop, ("Java",)),
        Check("Streaming jar", streaming.streaming_jar),
        Check("HDFS", checks.hdfs_access),
        Check("YARN", checks.yarn_nodes),
    ]
    return [*first, Check("Nodes' Python", partial(checks.nodes_python, queue), tuple(check.name for check in first))]
