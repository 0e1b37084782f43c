"""Transposes a file whose lines are transactions.

map:    split -> (group of features, those features' cells in some rows)
reduce: group of features, its cells in all rows -> its frequent items, each with its rows
"""

from collections.abc import Iterator

from patternmill.closed.source import Part, Piece, Source
from patternmill.tables.table import Split
from patternmill_jobs.block_job import BlockJob


class TransposeJob(BlockJob):
    SHARED, INPUT, SHUFFLED, OUTPUT = Source, Split, Piece, Part

    def map_block(self, split: Split) -> Iterator[tuple[int, Piece]]:
        return self.shared.pieces(split)

    def reduce_blocks(self, partition: int, blocks: Iterator[Piece]) -> Iterator[Part]:
        yield self.shared.join(blocks)


if __name__ == "__main__":
    TransposeJob.run()
