"""Runs `hadoop jar` on the Streaming jar, and follows what it prints.

mrjob's own Hadoop runner is not used: it starts eight more JVMs a job, tells an application's id too late to link to
it, and leaves the application running when it is interrupted.
"""

import logging
import os
import re
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen

from mrjob.step import StepFailedException

from patternmill.errors import InputError
from patternmill_jobs.hadoop import yarn
from patternmill_jobs.hadoop.task import BAD_INPUT

log = logging.getLogger(__name__)

_LOG_RECORD = re.compile(r"\d[\d/-]+ [\d:,]+ [A-Z]+ \S+ +(?P<message>.*)")
_TROUBLE = "ERROR|failed"
_PLAIN_TEXT = r"^(?!\s|packageJobJar)"  # neither a frame of a Java stack nor a heading of counters
_watchers: list[Callable[[str], None]] = []


@contextmanager
def watched_by(watcher: Callable[[str], None]) -> Iterator[None]:
    """Tell `watcher` the page of each application as soon as YARN has it."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def hadoop_command() -> str:
    home = os.environ.get("HADOOP_HOME")
    if command := shutil.which("hadoop", path=f"{home}/bin" if home else None):
        return command
    raise InputError(
        f"There is no `hadoop` command in {f'{home}/bin' if home else 'PATH'}. Set HADOOP_HOME to Hadoop's folder."
    )


def streaming_jar() -> str:
    if given := os.environ.get("HADOOP_STREAMING_JAR"):
        if not Path(given).is_file():
            raise InputError(
                f"HADOOP_STREAMING_JAR={given} is not a file. Set it to hadoop-streaming.jar, or unset it."
            )
        return given
    home = Path(os.environ.get("HADOOP_HOME") or Path(hadoop_command()).resolve().parents[1])
    # Apache's archive, Maven's jars, and the packages of Bigtop, EMR and Dataproc.
    for folder in (home / "share/hadoop/tools/lib", home / "lib", home.parent / "hadoop-mapreduce"):
        for jar in sorted(folder.glob("hadoop-streaming*.jar")):
            return str(jar)
    raise InputError(f"There is no hadoop-streaming jar under {home}. Set HADOOP_STREAMING_JAR to its path.")


def submit(arguments: Sequence[str], folder: str) -> dict[str, int]:
    """Run the job that works in `folder`, and return Hadoop's counters. However this ends, so does the job."""
    command = [hadoop_command(), "jar", streaming_jar(), *arguments]
    # A task's standard input is its line to Airflow, which would not see the task's death while the client held that.
    client = Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, text=True, errors="replace")
    assert client.stdout
    with client:
        try:
            counters, last_words = _follow(client.stdout)
            if client.wait():
                raise StepFailedException("\n".join(last_words) or f"hadoop ended with status {client.returncode}")
        except BaseException:
            client.kill()
            client.wait()
            yarn.kill(folder)
            raise
    return counters


def _follow(lines: Iterable[str]) -> tuple[dict[str, int], Iterable[str]]:
    """The counters, and the last lines that might say why the job failed."""
    counters: dict[str, int] = {}
    last_words: deque[str] = deque(maxlen=12)
    for line in filter(None, map(str.rstrip, lines)):
        record = _LOG_RECORD.match(line)
        message = record["message"] if record else line
        if submitted := re.search(r"Submitted application (application_\w+)", line):
            _announce(yarn.page(submitted[1]))
        elif f"subprocess failed with code {BAD_INPUT}" in line:
            raise StepFailedException("A task met bad input, which another attempt would meet too.")
        elif counter := re.fullmatch(r"\t\t(.+)=(\d+)", line):
            counters[counter[1]] = int(counter[2])
        elif re.fullmatch(r"map \d+% reduce \d+%", message):
            log.info("%s", message)
        elif "Status : FAILED" in line or line.startswith("AttemptID:"):  # the latter says that it timed out
            log.warning("%s", message)
            last_words.append(message)
        elif re.search(_TROUBLE if record else _PLAIN_TEXT, line) and message not in last_words:
            last_words.append(message)
    return counters, last_words


def _announce(page: str) -> None:
    log.info("Running on YARN: %s", page)
    for watcher in _watchers:
        watcher(page)
