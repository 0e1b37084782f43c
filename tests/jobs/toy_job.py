"""A job that adds arrays by partition, and fails when it is told to."""

import os
import time

import numpy as np
from msgspec import Struct

from patternmill.errors import InputError
from patternmill_jobs.block_job import BlockJob


class Sum(Struct):
    total: np.ndarray
    process: int


class AddJob(BlockJob):
    OUTPUT = Sum

    def map_block(self, record):
        if self.shared["fault"] == "bug":
            raise ZeroDivisionError("on purpose")
        if self.shared["fault"] == "input":
            raise InputError("row 7 is bad.")
        if self.shared["fault"] == "hang":
            time.sleep(120)
        for partition in range(self.shared["partitions"]):
            yield partition, record * partition

    def reduce_blocks(self, partition, blocks):
        yield Sum(sum(blocks), os.getpid())


if __name__ == "__main__":
    AddJob.run()
