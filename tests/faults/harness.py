"""Runs the real command in a process of its own, with a fault at a chosen moment of a chosen stage.

A moment is one of the stage's steps on the file system, as Python's audit events tell them: a file opened, a folder
made, a rename, a removal, a task started. Counting them, in place of a timer, makes a seed repeat.
"""

import multiprocessing
import os
import resource
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

DELIVERY = "delivery"
"""What the command does after the last stage: it copies the result out, and removes the run's folder."""

_STEPS = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "subprocess.Popen"}
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["tests.faults.warm"])


class Fault(NamedTuple):
    kind: str
    stage: str
    moment: int


class Ending(NamedTuple):
    status: int
    errors: str
    moments: Counter
    """How many moments each stage had."""


def kill(_folder):
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk(_folder):
    """From here on, a write beyond a file's first few bytes fails, in the command and in its tasks."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, resource.RLIM_INFINITY))


def kill_within_a_write(folder):
    """The kernel ends the process in the middle of its next write."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    fill_the_disk(folder)


def change_the_input(folder):
    """Swap two lines, so that the size stays the same."""
    header, first, second, *rest = (folder / "data.csv").read_bytes().splitlines(keepends=True)
    (folder / "data.csv").write_bytes(b"".join([header, second, first, *rest]))


class Command:
    """Starts at once, in `folder`, which also holds its state."""

    def __init__(self, folder, arguments, fault=None):
        self._errors, errors = _processes.Pipe(duplex=False)
        self._moments, moments = _processes.Pipe(duplex=False)
        self._process = _processes.Process(target=_run, args=(folder, arguments, fault, errors, moments))
        self._process.start()
        errors.close(), moments.close()

    def wait(self):
        """How it ended. Fails if it leaves a process behind."""
        with os.fdopen(self._errors.fileno(), closefd=False) as stream:
            errors = stream.read()
        self._process.join()
        assert not survivors(self._process.pid)
        try:
            moments = self._moments.recv()
        except EOFError:
            moments = Counter()
        return Ending(self._process.exitcode, errors, moments)


def survivors(session, patience=20):
    """The processes of a session that do not end by themselves. They are then killed."""
    deadline = time.monotonic() + patience
    while (alive := list(_members(session))) and time.monotonic() < deadline:
        time.sleep(0.1)
    for process in alive:
        process.kill()
    return alive


def _members(session):
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                yield process


def _run(folder, arguments, fault, errors, moments):
    from patternmill_cli.main import main

    os.setsid()
    os.chdir(folder)
    os.environ["PATTERNMILL_HOME"] = str(folder / "home")
    os.dup2(errors.fileno(), 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if fault and fault.kind == "kill_within_a_write":
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    sys.argv = ["patternmill", *arguments]
    saboteur = _Saboteur(folder, fault)
    try:
        main()
    finally:
        moments.send(saboteur.moments)


class _Saboteur:
    def __init__(self, folder: Path, fault):
        from patternmill_jobs.run import Run

        self.folder, self.fault, self.stage, self.moments = folder, fault, None, Counter()
        execute = Run.execute

        def watched(run, name, round_number=1):
            self.stage = name if len(run.manifests(name)) < round_number else None
            result = execute(run, name, round_number)
            if self.fault and self.fault.stage == self.stage:
                self.strike()  # A resumed stage may have fewer moments than it had the first time.
            self.stage = DELIVERY if name == run.pipeline.names[-1] else None
            return result

        Run.execute = watched
        sys.addaudithook(self.step)

    def step(self, event, details):
        if self.stage and event in _STEPS and (event != "open" or str(details[0]).startswith(str(self.folder))):
            self.moments[self.stage] += 1
            if self.fault and self.fault[1:] == (self.stage, self.moments[self.stage] - 1):
                self.strike()

    def strike(self):
        fault, self.fault = self.fault, None
        globals()[fault.kind](self.folder)
