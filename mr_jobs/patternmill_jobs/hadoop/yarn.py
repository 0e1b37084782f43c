"""Finds and kills applications through YARN's REST API, which answers in the few seconds that a killed task has.

An application's name ends with its job's folder, so those of a run are found even after their driver has died.
"""

import logging
import os
import time
from typing import Any

from patternmill import cluster, storage
from patternmill.errors import JobError

log = logging.getLogger(__name__)

_UNFINISHED = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"
_SECONDS_TO_DIE = 60


def application_name(job: str, folder: str) -> str:
    return f"patternmill {job} {folder}/"


def page(application: str) -> str:
    """Where a browser finds an application."""
    return f"{os.environ.get('PATTERNMILL_YARN_URL') or cluster.resource_managers()[0]}/cluster/app/{application}"


def ask(route: str, method: str = "get", json: Any = None, **params: str) -> Any:
    answer = cluster.ask(cluster.resource_managers(), method, f"/ws/v1/cluster/{route}", params, json=json)
    if not answer.ok:
        raise JobError(f"YARN answered {answer.status_code} to {route}: {' '.join(answer.text.split())[:300]}")
    return answer.json()


def running(folder: str) -> list[str]:
    """The unfinished applications that work in `folder` or below it."""
    found = ask("apps", user=cluster.user(), states=_UNFINISHED)["apps"] or {}
    return [application["id"] for application in found.get("app", []) if f" {folder}/" in application["name"]]


def kill(folder: str) -> None:
    """Kill the applications that work in `folder` or below it, wait for their end, and remove what they staged."""
    staging = cluster.setting("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging")
    deadline = time.monotonic() + _SECONDS_TO_DIE
    for application in running(folder):
        log.info("Killing %s", application)
        while ask(f"apps/{application}/state", "put", {"state": "KILLED"})["state"] in _UNFINISHED:
            if time.monotonic() > deadline:
                raise JobError(f"{application} outlived its kill. End it at {page(application)}, and try again.")
            time.sleep(0.1)
        job = application.replace("application", "job")
        storage.remove(f"{staging if '://' in staging else f'hdfs://{staging}'}/{cluster.user()}/.staging/{job}")
