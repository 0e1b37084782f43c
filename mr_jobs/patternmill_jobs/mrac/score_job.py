"""map: a numbered split -> (its number, the URL of its predictions as an Arrow stream)"""

from collections.abc import Iterator
from functools import cached_property

import pyarrow as pa
from msgspec import Struct

from patternmill import storage
from patternmill.mrac.model import Model
from patternmill.mrac.predictions import Predictor
from patternmill.tables.table import Split, Table
from patternmill_jobs.block_job import BlockJob


class Scoring(Struct, dict=True):
    model: Model
    table: Table
    id_column: str | None
    reasons: int
    version: str | None
    folder: str

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.model, self.table, self.id_column, self.reasons, self.version)


class ScoreJob(BlockJob):
    SHARED, INPUT, OUTPUT = Scoring, tuple[int, Split], str

    def map_block(self, record: tuple[int, Split]) -> Iterator[tuple[int, str]]:
        number, split = record
        predictor, url = self.shared.predictor, f"{self.shared.folder}/{number}"
        with storage.writing(url) as stream, pa.ipc.new_stream(stream, predictor.schema) as writer:
            for batch in predictor.predict(split):
                writer.write_batch(batch)
        yield number, url


if __name__ == "__main__":
    ScoreJob.run()
