"""map:    a worker's splits -> (0, classes and sample), and (1 + hash of the category, category counts)
reduce: a partition's surveys -> one survey, with each column's commonest categories only
"""

import zlib
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from patternmill.mrac.rows import Rows
from patternmill.mrac.survey import Survey
from patternmill.progress import Progress
from patternmill.tables.table import Split
from patternmill_jobs.block_job import BlockJob
from patternmill_jobs.mrac.source import Source


class Surveying(Struct):
    source: Source
    partitions: int
    kept: Any = None


class SurveyJob(BlockJob):
    SHARED, INPUT, SHUFFLED, OUTPUT = Surveying, list[Split], Survey, Survey

    def map_block(self, splits: list[Split]) -> Iterator[tuple[int, Survey]]:
        survey = Survey.of(self._read(splits), self.shared.source.sampling)
        yield 0, replace(survey, categories={})
        shares: dict[int, Survey] = {}
        for name, counts in survey.categories.items():
            for category, count in counts.items():
                partition = 1 + zlib.crc32(category.encode()) % self.shared.partitions
                share = shares.get(partition) or shares.setdefault(partition, Survey())
                share.categories.setdefault(name, {})[category] = count
        yield from shares.items()

    def reduce_blocks(self, partition: int, surveys: Iterator[Survey]) -> Iterator[Survey]:
        survey = Survey.merged(surveys, self.shared.source.sampling)
        yield replace(survey, categories={name: survey.commonest(name) for name in survey.categories})

    def _read(self, splits: list[Split]) -> Iterator[Rows]:
        with Progress("Reading", total=len(splits)) as progress:
            for split in splits:
                yield from self.shared.source.read(split, self.shared.kept, last_time=False)
                progress.advance()


if __name__ == "__main__":
    SurveyJob.run()
