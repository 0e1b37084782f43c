"""A job whose mappers stay in one call of a kernel, which the driver has never compiled."""

import time

import numpy as np

from patternmill.compiled import kernel
from patternmill_jobs.block_job import BlockJob


@kernel
def churn(steps):
    state = np.uint64(1)
    for _ in range(steps):
        state = state * state + np.uint64(12345)
    return state


def stay_in_one_kernel_call(seconds):
    churn(1)
    started = time.thread_time()
    churn(10**8)
    steps = int(1.2 * 10**8 * seconds / (time.thread_time() - started))
    started = time.monotonic()
    churn(steps)
    return time.monotonic() - started


class KernelJob(BlockJob):
    def map_block(self, seconds):
        yield 0, {"seconds": stay_in_one_kernel_call(seconds), "compiled": churn.stats.cache_misses.total()}


if __name__ == "__main__":
    KernelJob.run()
