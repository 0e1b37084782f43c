"""Runs a pipeline from a command."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from patternmill.errors import InputError
from patternmill_jobs.pipeline import Pipeline
from patternmill_jobs.request import Request

if TYPE_CHECKING:
    from patternmill_jobs.run import Run


@contextmanager
def completed(pipeline: Pipeline, request: Request) -> Iterator["Run"]:
    """Run every stage, and lend the finished run so that the command can copy its files.

    The run's folder then goes. After a failure or an interruption it stays, and the same command goes on from there.
    """
    from patternmill import storage
    from patternmill_jobs.run import Run

    with _turn(pipeline, request):
        run = Run.start(pipeline, request, socket.gethostname())
        try:
            run.complete()
        except InputError:
            storage.remove(run.url)
            raise
        yield run
        storage.remove(run.url)


@contextmanager
def _turn(pipeline: Pipeline, request: Request) -> Iterator[None]:
    """Equal commands share a run folder, so they take turns."""
    import xxhash
    from filelock import FileLock

    from patternmill import storage

    with FileLock(storage.home() / "locks" / xxhash.xxh3_64_hexdigest(f"{pipeline.name} {request!r}".encode())):
        yield
