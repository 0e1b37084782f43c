"""A job that adds numbers by partition and goes wrong on request, and a pipeline of that one job."""

import os
import time
from pathlib import Path
from typing import Annotated

from msgspec import Meta

import patternmill
from patternmill import storage
from patternmill.errors import InputError
from patternmill_jobs.block_job import BlockJob
from patternmill_jobs.pipeline import Pipeline
from patternmill_jobs.request import Request

NUMBERS = [1, 2, 3, 4, 5]
TOTALS = [15 * partition for partition in range(12)]


class FaultyJob(BlockJob):
    def map_block(self, number):
        fault, attempt = self.shared["fault"], os.environ["mapreduce_task_attempt_id"]  # noqa: SIM112
        for partition in range(len(TOTALS)):
            yield partition, number * partition
        if fault == "bug":
            raise ZeroDivisionError("on purpose")
        if fault == "input":
            raise InputError("row 7 is bad.")
        if fault == "hang" or (fault == "hang once" and attempt.endswith("m_000000_0")):
            self.stdout.flush()
            storage.write_bytes(f"{self.options.folder}/container", os.environ["CONTAINER_ID"].encode())
            time.sleep(600)

    def reduce_blocks(self, partition, numbers):
        reducer = int(os.environ["mapreduce_task_partition"])  # noqa: SIM112
        yield {"total": sum(numbers), "reducer": reducer, "code": patternmill.__file__}


class FaultyRequest(Request, frozen=True, kw_only=True):
    orders: Annotated[str, Meta(description="A local file that names the fault of the next try.")]


FAULTY = Pipeline("faulty", FaultyRequest, "tests.hadoop.faulty", ("check", "add"))


def check(_stage):
    return {}


def add(stage):
    orders = Path(stage.request.orders)
    orders.with_name("driver").write_text(str(os.getpid()))
    totals = [part["total"] for part in stage.launch(FaultyJob, NUMBERS, {"fault": orders.read_text()})]
    return {"totals": totals, "metrics": {}, "files": {}, "summary": ["added"]}


if __name__ == "__main__":
    FaultyJob.run()
