"""The tasks around a batch scoring: choose the version before it, and deliver the file after it."""

from typing import Any

import msgspec
from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowSkipException

from patternmill.retraining.names import check_name
from patternmill_airflow import forms
from patternmill_airflow.connection import connect_to_cluster
from patternmill_airflow.operators import refusing_bad_input
from patternmill_airflow.retraining import config
from patternmill_airflow.retraining.operators import CHAMPIONS
from patternmill_jobs.retraining.requests import BatchRequest


class ChooseModelOperator(BaseOperator):
    """Settles the version once for the whole run. Returns the values of the request for `scoring`, and the `order`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"multiple_outputs": True, **options})

    def execute(self, context: Context) -> dict[str, Any]:
        with refusing_bad_input():
            request = _asked(context)
            from patternmill.retraining.outputs import check_destination
            from patternmill.tracking.registry import Registry

            registry = Registry(request.name)
            version = registry.require_champion() if request.version is None else registry.version(request.version)
            if out := request.out and request.out.replace("{version}", str(version.version)):
                connect_to_cluster()
                check_destination(out)
            scoring = request.scoring(registry.model_file(version), version.version)
        order = {"name": request.name, "version": version.version, "out": out}
        return {"scoring": msgspec.to_builtins(scoring), "order": order}


def _asked(context: Context) -> BatchRequest:
    """A new champion scores what its config says. A run by hand has params."""
    events = context["triggering_asset_events"].get(CHAMPIONS)
    if not events:
        return BatchRequest.parse(forms.given(context))
    check_name(name := str(events[-1].extra.get("name", "")))
    file = config.folder() / f"{name}.toml"
    if not file.exists() or not (request := config.read_config(file).score):
        raise AirflowSkipException(f"{name} has a new champion, but no [score] in {file}.")
    return request


class DeliverOperator(BaseOperator):
    """Copies the predictions to `out`, if that was given.

    :param order: What a `ChooseModelOperator` returned as `order`.
    :param scored: What the scoring's last task returned.
    """

    template_fields = ("order", "scored")

    def __init__(self, *, order: Any, scored: Any, **options: Any) -> None:
        super().__init__(**options)
        self.order, self.scored = order, scored

    def execute(self, context: Context) -> dict[str, Any]:
        from patternmill.retraining.outputs import deliver

        predictions = self.scored["files"]["predictions"]
        if out := self.order["out"]:
            connect_to_cluster()
            with refusing_bad_input():
                deliver(predictions, out)
        self.log.info("%s", line := f"Scored with version {self.order['version']} of {self.order['name']}.")
        return {**self.order, "files": {"predictions": out or predictions}, "summary": [line]}
