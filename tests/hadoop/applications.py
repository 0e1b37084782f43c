"""What YARN says of the applications that a test has caused."""

from patternmill_jobs.hadoop import yarn
from tests.stack import wait_for


def applications(name_part):
    """The oldest first."""
    found = (yarn.ask("apps")["apps"] or {}).get("app", [])
    return sorted((app for app in found if name_part in app["name"]), key=lambda app: app["startedTime"])


def states(name_part):
    return [app["state"] for app in applications(name_part)]


def wait_for_states(name_part, *wanted):
    wait_for(lambda: states(name_part) == list(wanted), f"{name_part} to have applications that are {wanted}")
