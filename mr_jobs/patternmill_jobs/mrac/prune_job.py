"""Pruning by coverage (Fig. 8).

map: a block's URL -> a bit for each rule that classifies one of its live rows correctly

The driver ORs the bits.
"""

from collections.abc import Iterator

import numpy as np

from patternmill.mrac.encoding import Block
from patternmill.mrac.paper.coverage import Coverage
from patternmill_jobs import records
from patternmill_jobs.block_job import BlockJob


class PruneJob(BlockJob):
    SHARED, INPUT, OUTPUT = Coverage, str, np.ndarray

    def map_block(self, url: str) -> Iterator[tuple[int, np.ndarray]]:
        yield 0, np.packbits(self.shared.useful_rules(records.load(url, Block)))


if __name__ == "__main__":
    PruneJob.run()
