"""The training table as the first two jobs read it."""

from collections.abc import Iterator

import psutil
from msgspec import Struct

from patternmill.mrac.reading import LabelledTable
from patternmill.mrac.rows import Rows
from patternmill.mrac.survey import Sampling
from patternmill.tables.table import Split

_MOST_KEPT_BYTES = 4 << 30


class Kept:
    """Rows that the first job parsed, so that the second need not. Only the `memory` runner can pass them on."""

    def __init__(self) -> None:
        self.rows: dict[Split, list[Rows]] = {}
        self.room = min(_MOST_KEPT_BYTES, psutil.virtual_memory().available // 4)


class Source(Struct):
    table: LabelledTable
    sampling: Sampling

    def read(self, split: Split, kept: Kept | None, last_time: bool) -> Iterator[Rows]:
        if kept and split in kept.rows:
            yield from kept.rows.pop(split) if last_time else kept.rows[split]
            return
        parsed: list[Rows] = []
        for rows in self.table.read([split]):
            yield rows
            if kept and not last_time:
                kept.room -= 8 * len(rows) * (len(self.table.columns) + 2)
                parsed += [rows] if kept.room >= 0 else []
        if kept and not last_time and kept.room >= 0:
            kept.rows[split] = parsed
