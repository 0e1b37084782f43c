"""A job that tells which Python a node runs, after importing all that other jobs need."""

import os
import platform
import sys
from collections.abc import Iterator
from importlib import import_module

from patternmill_jobs.block_job import BlockJob

LIBRARIES = "numpy", "numba", "pyarrow", "pandas"


def versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"Python": python, **{name: import_module(name).__version__ for name in LIBRARIES}}


class ProbeJob(BlockJob):
    def map_block(self, record: int) -> Iterator[tuple[int, dict[str, object]]]:
        yield record, {"node": os.uname().nodename, "python": sys.executable, "versions": versions()}


if __name__ == "__main__":
    ProbeJob.run()
