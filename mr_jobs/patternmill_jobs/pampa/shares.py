"""What the tasks of a round leave behind: files in the run's folder, and counters."""

import uuid
from typing import Any

import numpy as np
from msgspec import Struct

from patternmill.closed.itemsets import Itemsets
from patternmill.closed.sync import Ledger
from patternmill_jobs import records


class Share(Struct):
    """The part of a round that one task did."""

    found: list[str] = []  # URLs of `Itemsets` that belong to the result
    to_sync: list[str] = []  # URLs of `Ledger`s for the next sync job
    to_expand: list[str] = []  # URLs of `Nodes` for the next expand job
    by_count: list[tuple[int, int]] = []  # rows, and how many itemsets of the result have so many
    checksum: int = 0  # of the itemsets in `found`
    expanded: int = 0
    pruned: int = 0
    pending: int = 0
    seconds: float = 0
    seconds_left: float = 0  # a forecast for the pending nodes, on one core

    def count(self, by_count: np.ndarray) -> None:
        rows = np.flatnonzero(by_count)
        self.by_count += zip(rows.tolist(), by_count[rows].tolist(), strict=True)

    def keep_found(self, folder: str, found: Itemsets) -> None:
        if len(found):
            self.found.append(save(folder, found))
            self.checksum += found.checksum()

    def keep_ledger(self, folder: str, ledger: Ledger) -> None:
        if len(ledger.known) or len(ledger.finders) or len(ledger.pending):
            self.to_sync.append(save(folder, ledger))


def save(folder: str, record: Any) -> str:
    """Two tries of a task may stop at different nodes, so they share no name. Only the winner's names are reported."""
    return records.save(f"{folder}/{uuid.uuid4().hex}", record)
