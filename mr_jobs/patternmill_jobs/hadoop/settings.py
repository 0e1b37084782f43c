"""The Hadoop properties that a request may set.

Whoever may trigger a DAG fills in a request. Many properties name a command, a class or a JVM option, and some let
a job drop the data of failed tasks, so a request gets only those listed here. All others belong in Hadoop's config.
"""

import re
from collections.abc import Iterable

from patternmill.errors import InputError

_NUMBER = r"\d+(\.\d+)?", "a number"
_SWITCH = "true|false", "true or false"
_NAME = r"\w[\w.-]*", "a name of letters, digits, dots and dashes"
_HEAP = r"-Xmx\d+[mMgG]", "a heap size such as -Xmx512m"

_OF_EACH_PHASE = {"memory.mb": _NUMBER, "cpu.vcores": _NUMBER, "maxattempts": _NUMBER, "java.opts": _HEAP}
ALLOWED = {
    **{f"mapreduce.{phase}.{name}": kind for phase in ("map", "reduce") for name, kind in _OF_EACH_PHASE.items()},
    "mapreduce.job.queuename": _NAME,
    "mapreduce.job.priority": _NAME,
    "mapreduce.job.node-label-expression": _NAME,
    "mapreduce.job.running.map.limit": _NUMBER,
    "mapreduce.job.running.reduce.limit": _NUMBER,
    "mapreduce.job.reduce.slowstart.completedmaps": _NUMBER,
    "mapreduce.map.output.compress": _SWITCH,
    "mapreduce.reduce.shuffle.input.buffer.percent": _NUMBER,
    "mapreduce.reduce.shuffle.parallelcopies": _NUMBER,
    "mapreduce.task.io.sort.factor": _NUMBER,
    "mapreduce.task.io.sort.mb": _NUMBER,
    "mapreduce.task.timeout": _NUMBER,
    "yarn.app.mapreduce.am.command-opts": _HEAP,
    "yarn.app.mapreduce.am.resource.mb": _NUMBER,
}


def job_settings(queue: str | None, task_memory: int | None, others: Iterable[str]) -> dict[str, str]:
    """The checked properties. `others` reads NAME=VALUE."""
    settings = {}
    if queue is not None:
        settings["mapreduce.job.queuename"] = _checked("queue", queue, _NAME)
    if task_memory is not None:
        if task_memory < 512:
            raise InputError(f"task_memory={task_memory} is too little. It is in MB: for 4 GB, pass 4096.")
        settings |= {f"mapreduce.{phase}.memory.mb": str(task_memory) for phase in ("map", "reduce")}
    for name, _, value in (other.partition("=") for other in others):
        if name not in ALLOWED:
            raise InputError(f"hadoop_settings may not set {name!r}. Set it in the cluster's mapred-site.xml.")
        settings[name] = _checked(f"hadoop_settings: {name}", value, ALLOWED[name])
    return settings


def _checked(name: str, value: str, kind: tuple[str, str]) -> str:
    pattern, wanted = kind
    if not re.fullmatch(pattern, value, re.ASCII):
        raise InputError(f"{name}={value!r} cannot be used. Pass {wanted}.")
    return value
