"""Gets code and compiled kernels to the cluster.

HDFS keeps one archive of the current code. It starts with the kernels that the driver has compiled, and gains those
that tasks compile, so the next job need not.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from patternmill import hdfs, storage
from patternmill_jobs.hadoop import task
from patternmill_jobs.source import PACKAGES, code_version


@contextmanager
def shipped_code(folder: str) -> Iterator[str]:
    """The URL of the job's own copy of the archive. YARN fails a job whose files change while it runs."""
    kept = f"{hdfs.home()}/code/{code_version()}.zip"
    try:
        archive = storage.read_bytes(kept)
    except FileNotFoundError:
        archive = task.pack(PACKAGES)
    storage.write_bytes(f"{folder}/{task.SHIPPED}", archive)
    yield f"{folder}/{task.SHIPPED}"
    if storage.exists(recompiled := f"{folder}/{task.RECOMPILED}"):
        files, path = storage.locate(kept)
        store = path.rpartition("/")[0]
        files.mkdir(store)
        files.mv(recompiled, path)
        for other_version in set(files.ls(store)) - {path}:
            files.rm(other_version)
