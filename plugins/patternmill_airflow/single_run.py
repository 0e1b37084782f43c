"""One real run of a DAG in this process, with no servers."""

import uuid
from contextlib import redirect_stdout
from typing import Any

from patternmill.errors import InputError, JobError
from patternmill_airflow import deployment


def run_dag(dag_id: str, conf: dict[str, Any]) -> dict[str, Any]:
    """Run the DAG, and raise if it fails. The answer merges, in order, what the tasks that give a `summary` return."""
    # A home of its own, or the scheduler of `patternmill up` would start the same tasks a second time.
    log = deployment.prepare("airflow-run") / f"{uuid.uuid4().hex[:8]}.log"
    # Airflow logs to whatever standard output is when it is imported, until the process ends.
    with redirect_stdout(log.open("w", buffering=1)):
        dag = _find(dag_id, conf)
        failures: list[str] = []
        for task in dag.tasks:
            task.on_failure_callback = [
                *(task.on_failure_callback or []),
                lambda context: failures.append(f"{context['ti'].task_id} failed: {context.get('exception')}"),
            ]
        run = dag.test(run_conf=conf)
        if run.state != "success":
            raise JobError("\n".join([*(failures or [f"{dag_id} failed."]), f"Airflow's log is {log}"]))
        results = _results(run)
    merged = {name: value for result in results for name, value in result.items()}
    summary = [line for result in results for line in result["summary"]]
    return {**merged, "summary": summary, "run_id": run.run_id, "log": str(log)}


def _find(dag_id: str, conf: dict[str, Any]) -> Any:
    """The DAG, once its form has accepted `conf`."""
    from airflow.dag_processing.bundles.manager import DagBundlesManager
    from airflow.dag_processing.dagbag import DagBag
    from airflow.sdk.exceptions import ParamValidationError

    bundles = DagBundlesManager().get_all_dag_bundles()
    dags: dict[str, Any] = {name: dag for bundle in bundles for name, dag in DagBag(bundle.path).dags.items()}
    if dag_id not in dags:
        raise InputError(f"There is no DAG {dag_id!r}. The DAGs are {', '.join(sorted(dags))}.")
    for name in dags[dag_id].params:
        param = dags[dag_id].params.get_param(name)
        if name not in conf and not param.has_value and "null" not in param.schema.get("type", "null"):
            raise InputError(f"{dag_id} needs {name} in --conf. {param.description}")
        try:
            if name in conf:
                type(param)(schema=param.schema).resolve(conf[name])
        except ParamValidationError as error:
            raise InputError(f"{name}={conf[name]!r} does not fit: {str(error).splitlines()[0]}.") from None
    return dags[dag_id]


def _results(run: Any) -> list[dict[str, Any]]:
    from airflow.models.xcom import XComModel
    from airflow.utils.session import create_session

    with create_session() as session:
        returned = XComModel.get_many(run_id=run.run_id, dag_ids=run.dag_id, key="return_value")
        values = [entry.value for entry in sorted(session.scalars(returned), key=lambda entry: entry.timestamp)]
    return [value for value in values if isinstance(value, dict) and "summary" in value]
