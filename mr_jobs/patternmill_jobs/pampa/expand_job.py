"""The paper's jobs 1 and 3: local Carpenter on a share of the pending subtrees.

map: URL of some nodes -> the files of the itemsets found and of the nodes left, and the counters
"""

import time
from collections.abc import Iterable, Iterator

from msgspec import Struct

from patternmill.closed.forecast import forecast
from patternmill.closed.itemsets import Itemsets
from patternmill.closed.miner import Miner, Step, Task
from patternmill.closed.nodes import Nodes
from patternmill.closed.sync import Ledger
from patternmill_jobs import records
from patternmill_jobs.block_job import BlockJob
from patternmill_jobs.pampa.shares import Share

_FILE_ITEMS = 1 << 21
_LONG_TASK = 1.0  # seconds; a shorter round says nothing of the time left


class Orders(Struct):
    miner: Miner
    folder: str
    max_expansions: int | None
    seconds: float
    max_itemsets: int | None  # a task that finds more may stop, as the run will


class ExpandJob(BlockJob):
    SHARED, INPUT, OUTPUT = Orders, str, Share

    def map_block(self, url: str) -> Iterator[tuple[int, Share]]:
        orders: Orders = self.shared
        task, started = Task(orders.miner, records.load(url, Nodes)), time.perf_counter()
        share = keep(task, task.run(orders.max_expansions, orders.seconds), orders)
        pending, share.seconds = task.pending, time.perf_counter() - started
        share.keep_ledger(orders.folder, Ledger.of(pending))
        share.pending = len(pending)
        if share.seconds > _LONG_TASK:
            share.seconds_left = forecast(orders.miner, pending).seconds
        yield 0, share


def keep(task: Task, steps: Iterable[Step], orders: Orders) -> Share:
    """Write what the steps find to files of bounded size. With the paper's pruning it must pass the sync job first."""
    share, items = Share(), 0
    held: list[Step] = []

    def flush() -> None:
        found, finders = Itemsets.join([step.found for step in held]), Nodes.join([step.finders for step in held])
        if orders.miner.paper:
            share.keep_ledger(orders.folder, Ledger(Nodes.join([]), finders, found, Nodes.join([])))
        else:
            share.keep_found(orders.folder, found)
        held.clear()

    for step in steps:
        held.append(step)
        items += len(step.found.items.values) + len(step.pending.closures.values) + len(step.tally.by_count)
        if items > _FILE_ITEMS:
            flush()
            items = 0
        if orders.max_itemsets is not None and task.tally.itemsets > orders.max_itemsets:
            break
    flush()
    if not orders.miner.paper:
        share.count(task.tally.by_count)
    share.expanded, share.pruned = task.tally.expanded, task.tally.pruned
    return share


if __name__ == "__main__":
    ExpandJob.run()
