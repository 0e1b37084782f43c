"""The paper's job 2: keep the eldest node of each closure, and deal the pending nodes out again.

map:    URL of a ledger -> (partition, part of it): by closure with the paper's pruning, and else in even shares
reduce: partition, its ledgers -> the files of its new itemsets, of what it knows, and of the nodes to expand
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from patternmill.closed.nodes import Nodes
from patternmill.closed.sync import Ledger
from patternmill_jobs import records
from patternmill_jobs.block_job import BlockJob
from patternmill_jobs.pampa.shares import Share, save


class Dealing(Struct):
    folder: str
    workers: int
    paper: bool
    listing: bool


class SyncJob(BlockJob):
    SHARED, INPUT, SHUFFLED, OUTPUT = Dealing, tuple[int, str], Ledger, Share

    def map_block(self, record: tuple[int, str]) -> Iterator[tuple[int, Ledger]]:
        (position, url), workers = record, self.shared.workers
        ledger = records.load(url, Ledger)
        if self.shared.paper:
            yield from enumerate(ledger.split(workers))
        else:  # each ledger's largest subtree goes to another worker
            hands = enumerate(ledger.pending.deal(workers), position)
            yield from ((hand % workers, Ledger.of(nodes)) for hand, nodes in hands if len(nodes))

    def reduce_blocks(self, partition: int, blocks: Iterator[Ledger]) -> Iterator[Share]:
        folder, ledger, share = self.shared.folder, Ledger.join(list(blocks)), Share()
        before = len(ledger.pending)
        if self.shared.paper:
            ledger, found = ledger.synced()
            share.count(np.bincount(found.counts))
            if self.shared.listing:
                share.keep_found(folder, found)
        (pending,), ledger.pending = ledger.pending.deal(1), Nodes.join([])
        share.pending, share.pruned = len(pending), before - len(pending)
        share.to_expand = [save(folder, pending)] if len(pending) else []
        share.keep_ledger(folder, ledger)
        yield share


if __name__ == "__main__":
    SyncJob.run()
