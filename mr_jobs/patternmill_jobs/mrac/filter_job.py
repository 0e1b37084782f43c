"""Candidate rule filtering (Fig. 6).

map:    the URL of candidates of one class -> (class, candidates)
reduce: a class's candidates -> its top K that are not redundant
"""

from collections.abc import Iterator

from patternmill.mrac.paper.candidates import Candidates
from patternmill.mrac.paper.filtering import top_rules
from patternmill_jobs import records
from patternmill_jobs.block_job import BlockJob


class FilterJob(BlockJob):
    SHARED, INPUT, SHUFFLED, OUTPUT = int, str, Candidates, Candidates

    def map_block(self, url: str) -> Iterator[tuple[int, Candidates]]:
        rules = records.load(url, Candidates)
        yield int(rules.labels[0]), rules

    def reduce_blocks(self, label: int, parts: Iterator[Candidates]) -> Iterator[Candidates]:
        yield top_rules(Candidates.concatenate(list(parts)), top_k=self.shared)


if __name__ == "__main__":
    FilterJob.run()
