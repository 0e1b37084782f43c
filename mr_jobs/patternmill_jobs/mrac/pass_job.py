"""A pass of the default preset over the table.

map: a block's URL -> its whole-number sums: the rules' counts, their residuals, or the model's losses

The driver adds them up.
"""

from collections.abc import Iterator

import numpy as np

from patternmill.mrac.default.passes import Pass
from patternmill.mrac.encoding import Block
from patternmill_jobs import records
from patternmill_jobs.block_job import BlockJob


class PassJob(BlockJob):
    SHARED, INPUT, OUTPUT = Pass, str, np.ndarray

    def map_block(self, url: str) -> Iterator[tuple[int, np.ndarray]]:
        yield 0, self.shared.of(records.load(url, Block))


if __name__ == "__main__":
    PassJob.run()
