"""The Airflow plugin, which mounts the page that shows reports."""

from typing import Any

from airflow.plugins_manager import AirflowPlugin

from patternmill_airflow import backfills  # noqa: F401  (it registers a listener)
from patternmill_airflow.recording import REPORTS_PATH


async def reports(scope: Any, receive: Any, send: Any) -> None:
    """Every Airflow process loads plugins, and only the API server should pay for importing the view."""
    from patternmill_airflow.report_view import app

    await app(scope, receive, send)


class PatternmillPlugin(AirflowPlugin):
    name = "patternmill"
    fastapi_apps = [{"app": reports, "url_prefix": REPORTS_PATH, "name": "patternmill reports"}]  # noqa: RUF012
