"""What `runner=hadoop` needs. Each check returns what it found, or raises with the cause and the cure."""

import os
import shutil
import subprocess
import uuid

from patternmill import cluster, hdfs, storage
from patternmill.errors import InputError, JobError
from patternmill_jobs.hadoop import probe, streaming, yarn
from patternmill_jobs.hadoop.runner import node_python
from patternmill_jobs.launcher import launch
from patternmill_jobs.request import Request

_SHIP = (
    "Set PATTERNMILL_NODE_PYTHON to a Python on the nodes that has patternmill's requirements, "
    "or PATTERNMILL_NODE_ENVIRONMENT to an archive of one."
)


def java() -> str:
    home = os.environ.get("JAVA_HOME")
    cure = "Install the Java that your Hadoop needs, and set JAVA_HOME to its folder."
    if not (command := shutil.which("java", path=f"{home}/bin" if home else None)):
        raise InputError(f"There is no `java` in {f'{home}/bin' if home else 'PATH'}. {cure}")
    return _first_line([command, "-version"], cure)


def hadoop() -> str:
    return _first_line([streaming.hadoop_command(), "version"], "Check JAVA_HOME and HADOOP_HOME.")


def _first_line(command: list[str], cure: str) -> str:
    ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    line = ended.stdout.partition("\n")[0]
    if ended.returncode:
        raise JobError(f"`{' '.join(command)}` failed: {line}. {cure}")
    return line


def hdfs_access() -> str:
    storage.exists("hdfs:///")  # a cluster that is out of reach has another cure than a closed folder
    try:
        storage.write_bytes(trial := f"{hdfs.home()}/trial-{uuid.uuid4().hex}", b"trial")
        storage.read_bytes(trial)
    except InputError as error:
        raise InputError(f"{error} Or set PATTERNMILL_HDFS_HOME to a folder that you may write.") from None
    storage.remove(trial)
    return f"{cluster.user()} can write and read {hdfs.home()}"


def yarn_nodes() -> str:
    metrics = yarn.ask("metrics")["clusterMetrics"]
    if not metrics["activeNodes"]:
        raise JobError("YARN has no healthy node. Start a NodeManager, or free the disk of an unhealthy one.")
    return f"{metrics['totalMB']:,} MB on {metrics['activeNodes']} node(s)"


def nodes_python(queue: str | None) -> str:
    """Run a real job with one mapper."""
    once = ("mapreduce.map.maxattempts=1",)
    request = Request(data="", runner="hadoop", workers=1, queue=queue, hadoop_settings=once)
    try:
        (found,), _ = launch(probe.ProbeJob, [0], None, request, f"{hdfs.home()}/trial-{uuid.uuid4().hex}")
    except JobError as error:
        started = "Traceback" in str(error) or node_python() in str(error)
        raise JobError(f"{str(error).rstrip()}\n{_SHIP if started else 'Pass a --queue that you may use.'}") from None
    for name, ours in probe.versions().items():
        if found["versions"][name] != ours:
            raise JobError(f"{found['node']} has {name} {found['versions'][name]}, and this machine {ours}. {_SHIP}")
    return f"{found['python']} on {found['node']} has the same Python and libraries as this machine"
