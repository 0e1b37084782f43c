"""The buttons on a task's page."""

from typing import Any

from airflow.sdk import BaseOperatorLink, Context
from airflow.sdk.execution_time.xcom import XCom


class StoredLink(BaseOperatorLink):
    """A link whose address the task itself stores."""

    def store(self, context: Context, address: str) -> None:
        context["ti"].xcom_push(self.xcom_key, address)

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return XCom.get_value(ti_key=ti_key, key=self.xcom_key) or ""


class MlflowLink(StoredLink):
    name = "MLflow run"


class ReportLink(StoredLink):
    name = "Report"


class YarnLink(StoredLink):
    name = "YARN application"
