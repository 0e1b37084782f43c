"""What the finished stages of a mining run have left."""

from collections import Counter
from typing import Any

import msgspec

from patternmill.closed.miner import Miner
from patternmill.closed.transactions import Transactions
from patternmill_jobs import records
from patternmill_jobs.pampa.shares import Share
from patternmill_jobs.run import Stage


def shares_of(result: dict[str, Any]) -> list[Share]:
    return msgspec.convert(result["shares"], list[Share])


class History:
    def __init__(self, stage: Stage) -> None:
        self._prepared = stage.result("transpose")
        start, syncs, expands = (
            [shares_of(one.result) for one in stage.run.manifests(name)] for name in ("start", "sync", "expand")
        )
        self._searches, self._syncs = start + expands, syncs
        self.shares = [share for shares in self._searches + syncs for share in shares]
        self.seconds = sum(max((share.seconds for share in shares), default=0) for shares in self._searches)
        self.by_count: Counter[int] = Counter()
        for share in self.shares:
            self.by_count.update(dict(share.by_count))
        self.itemsets = self.by_count.total()

    def data(self) -> Transactions:
        return records.load(self._prepared["data"], Transactions)

    def miner(self) -> Miner:
        return records.load(self._prepared["miner"], Miner)

    def labels(self) -> list[str | None] | None:
        return records.load(self._prepared["labels"])

    def rounds(self) -> list[dict[str, float]]:
        """The counters of each job that searched, together with those of the sync job after it."""
        pairs = zip(self._searches, [*self._syncs, []], strict=True)
        return [_round(number, *pair) for number, pair in enumerate(pairs, 1) if pair[0] or number == 1]


def _round(number: int, searched: list[Share], synced: list[Share]) -> dict[str, float]:
    times = [share.seconds for share in searched if share.seconds]
    return {
        "round": number,
        "expanded": sum(share.expanded for share in searched),
        "pruned": sum(share.pruned for share in searched + synced),
        "pending": sum(share.pending for share in synced),
        "itemsets": sum(many for share in searched + synced for _, many in share.by_count),
        "shortest_task": min(times, default=0),
        "longest_task": max(times, default=0),
    }
