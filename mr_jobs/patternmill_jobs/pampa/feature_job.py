"""Reads a file whose lines are features, and so is transposed already.

map: numbered split -> its frequent items, each with its rows
"""

from collections.abc import Iterator

from patternmill.closed.source import Part, Source
from patternmill.tables.table import Split
from patternmill_jobs.block_job import BlockJob


class FeatureJob(BlockJob):
    SHARED, INPUT, OUTPUT = Source, tuple[int, Split], list[Part]

    def map_block(self, record: tuple[int, Split]) -> Iterator[tuple[int, list[Part]]]:
        position, split = record
        yield position, list(self.shared.features(split))


if __name__ == "__main__":
    FeatureJob.run()
