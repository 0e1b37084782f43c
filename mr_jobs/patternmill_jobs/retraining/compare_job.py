"""Scores the challenger and the champion on the gate's rows, and profiles the whole window, in one pass."""

from collections.abc import Iterator

from msgspec import Struct

from patternmill.retraining.comparison import Contestant, Evidence, compare_split, profile_split
from patternmill.tables.table import Split
from patternmill_jobs.block_job import BlockJob

NEWEST, OLDER = 0, 1


class Contest(Struct):
    challenger: Contestant
    champion: Contestant | None
    gate_files: int


class CompareJob(BlockJob):
    """map: a split -> (NEWEST or OLDER, its evidence). reduce: the evidence of each of the two, merged."""

    SHARED = Contest
    INPUT = Split
    SHUFFLED = Evidence
    OUTPUT = Evidence

    def map_block(self, split: Split) -> Iterator[tuple[int, Evidence]]:
        contest = self.shared
        if split.file < contest.gate_files:
            yield NEWEST, compare_split(split, contest.challenger, contest.champion)
        else:
            yield OLDER, profile_split(split, contest.challenger)

    def reduce_blocks(self, partition: int, blocks: Iterator[Evidence]) -> Iterator[Evidence]:
        yield Evidence.merged(blocks)


if __name__ == "__main__":
    CompareJob.run()
