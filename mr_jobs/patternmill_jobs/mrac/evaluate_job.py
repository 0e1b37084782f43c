"""map: the URL of a held-out block -> the tallies of the model's predictions for it

The driver adds the tallies up.
"""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from patternmill.mrac.encoding import Block, Encoding
from patternmill.mrac.evaluation import Evaluation
from patternmill.mrac.model import Model
from patternmill.mrac.scoring import Scorer
from patternmill_jobs import records
from patternmill_jobs.block_job import BlockJob


class Evaluating(Struct, dict=True):
    """`encoding` is that of the blocks."""

    model: Model
    encoding: Encoding
    method: str

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.model)


class EvaluateJob(BlockJob):
    SHARED, INPUT, OUTPUT = Evaluating, str, Evaluation

    def map_block(self, url: str) -> Iterator[tuple[int, Evaluation]]:
        shared = self.shared
        yield 0, shared.scorer.evaluate(records.load(url, Block), shared.encoding, shared.method)


if __name__ == "__main__":
    EvaluateJob.run()
