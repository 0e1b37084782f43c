"""The paper's job 2: pruning rule 3 across tasks."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from patternmill.closed.itemsets import Itemsets
from patternmill.closed.nodes import Nodes


class Ledger(Struct):
    """What tasks hand to the sync job. With canonical pruning it holds pending nodes alone."""

    known: Nodes  # those that found an itemset in an earlier round
    finders: Nodes  # those that found one in this round
    found: Itemsets  # one for each finder
    pending: Nodes

    @classmethod
    def of(cls, pending: Nodes) -> "Ledger":
        return cls(Nodes.join([]), Nodes.join([]), Itemsets.join([]), pending)

    @classmethod
    def join(cls, parts: Sequence["Ledger"]) -> "Ledger":
        return cls(
            Nodes.join([part.known for part in parts]),
            Nodes.join([part.finders for part in parts]),
            Itemsets.join([part.found for part in parts]),
            Nodes.join([part.pending for part in parts]),
        )

    def split(self, count: int) -> Iterator["Ledger"]:
        """Parts such that equal closures meet in one."""
        places = [nodes.partitions(count) for nodes in (self.known, self.finders, self.pending)]
        for number in range(count):
            known, finders, pending = (np.flatnonzero(place == number) for place in places)
            found = self.found.take(finders)
            yield Ledger(self.known.take(known), self.finders.take(finders), found, self.pending.take(pending))

    def synced(self) -> tuple["Ledger", Itemsets]:
        """Keep the eldest node of each closure. Returns the ledger that is left, and the itemsets that are new."""
        nodes = Nodes.join([self.known, self.finders, self.pending])
        first, eldest = nodes.eldest()
        own, new, waiting = np.arange(len(nodes)), len(self.known), len(nodes) - len(self.pending)
        left = Ledger.of(self.pending.take(np.flatnonzero((eldest == own)[waiting:])))
        left.known = nodes.take(eldest[:waiting][(first == own)[:waiting]])
        return left, self.found.take(np.flatnonzero((first == own)[new:waiting]))
