"""A file as transactions, in steps that mappers and reducers can take.

If the file's lines are features, a mapper holds whole features and makes their items at once. If its lines are
transactions, mappers cut them into pieces by feature, and a reducer joins the pieces of some features.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from patternmill.closed.baskets import Baskets, cut_baskets, natural_order, tidlist_items, with_same_rows
from patternmill.closed.catalog import Catalog
from patternmill.closed.columns import Cells, column_groups, with_binning_for
from patternmill.closed.options import Options
from patternmill.closed.transactions import Transactions
from patternmill.errors import InputError
from patternmill.tables.arrays import from_strings, to_numbers
from patternmill.tables.kinds import Kind
from patternmill.tables.table import SPLIT_BYTES, Split, Table


class Piece(Struct):
    place: tuple[int, int, int]  # the file, the split's start and the batch
    content: Cells | Baskets


class Part(Struct):
    """Some of the items, or the column of names or labels, or both for a column that serves as both."""

    items: Transactions | None
    texts: dict[str, list[str | None]] = {}


class Source(Struct):
    table: Table
    options: Options
    transposed: bool
    partitions: int
    name_column: str | None = None  # of the rows or, if transposed, of the features
    label_column: str | None = None

    @classmethod
    def of(
        cls, table: Table, options: Options, transposed: bool, names: str | None, labels: str | None, workers: int
    ) -> Self:
        """Settle, from the file's head, what each column is for."""
        if transposed and "items" in table.kinds.values():
            raise InputError(
                "transpose is for matrices, and the data holds lists. For `item,row row ...`, pass format=tidlists."
            )
        partitions = max(workers, min(61, table.size // SPLIT_BYTES))
        if table.format == "tidlists":
            return cls(table, options, True, partitions)
        names = names or table.row_names or (table.names[0] if transposed and table.names else None)
        table = table.typed({names: "label"} if names else {}, "names").typed({labels: "label"} if labels else {})
        kinds = {name: kind for name, kind in table.kinds.items() if kind != "label"}
        if not kinds:
            raise InputError("No column is left to mine. Pass data with more columns, or ignore fewer.")
        if "items" in kinds.values() and len(kinds) > 1:
            raise InputError("The data has baskets and other columns beside them. Pass those in ignore.")
        if transposed and len(set(kinds.values())) > 1:
            odd = min(kinds, key=lambda name: list(kinds.values()).count(kinds[name]))
            raise InputError(
                f"With transpose, column {odd!r} is a transaction, but it alone holds {kinds[odd]}. Pass it in ignore."
            )
        if transposed:
            options.check_rows(len(kinds))
        return cls(table, _settled(table, options), transposed, partitions, names, labels)

    def features(self, split: Split) -> Iterator[Part]:
        """The items of a split whose lines are features."""
        samples = [name for name in self.table.kinds if name != self.name_column]
        for batch in self.table.read(split):
            if self.table.format == "tidlists":
                yield Part(tidlist_items(batch, self.options.min_count or 1))
                continue
            names = [name or "" for name in batch.column(self.name_column).to_pylist()]
            blocks = _turned(names, batch.select(samples).columns, self.table.kinds[samples[0]])
            found = Transactions.join([cells.items(self.options) for cells in blocks])
            found.catalog.row_names = samples
            yield Part(found)

    def pieces(self, split: Split) -> Iterator[tuple[int, Piece]]:
        """A split whose lines are transactions, cut by feature."""
        kinds = self.table.kinds
        groups = column_groups(kinds, math.ceil(len(kinds) / self.partitions))
        for number, batch in enumerate(self.table.read(split)):
            place, columns = (
                (split.file, split.start, number),
                dict(zip(batch.schema.names, batch.columns, strict=True)),
            )
            for partition, names in enumerate(groups):
                if kinds[names[0]] == "items":
                    for share, baskets in enumerate(cut_baskets(columns[names[0]], self.partitions)):
                        yield len(groups) + share, Piece(place, baskets)
                else:
                    yield partition, Piece(place, Cells.of(names, [columns[name] for name in names], kinds[names[0]]))

    def join(self, pieces: Iterable[Piece]) -> Part:
        """The frequent items of one partition."""
        contents = [piece.content for piece in sorted(pieces, key=lambda piece: piece.place)]
        if baskets := [content for content in contents if isinstance(content, Baskets)]:
            return Part(Baskets.items(baskets, self.options))
        cells = Cells.join([content for content in contents if isinstance(content, Cells)])
        name, kind = cells.names[0], self.table.kinds[cells.names[0]]
        if kind == "label":
            return Part(None, {name: cells.texts()})
        names_rows = kind == "text" and name == self.table.names[0] and len(cells.words) == cells.values.size
        return Part(cells.items(self.options), {name: cells.texts()} if names_rows else {})

    def assemble(self, parts: Sequence[Part]) -> tuple[Transactions, list[str | None] | None]:
        """The whole transposed table, and the labels if they are a column."""
        tables = [part.items for part in parts if part.items is not None]
        tables = with_same_rows(tables) if self.table.format == "tidlists" else tables
        n_rows = tables[0].catalog.n_rows if tables else 0
        self.options.check_rows(n_rows)
        data = Transactions.join(tables).frequent(self.options.least_count(n_rows))
        if self.table.format != "tidlists" and "items" in self.table.kinds.values():
            data = data.take(natural_order(data.catalog.feature_names(np.arange(len(data.rows_of)))))
        texts = {name: cells for part in parts for name, cells in part.texts.items()}
        labels = texts.pop(self.label_column) if self.label_column else None
        if texts:
            data.catalog.row_names = [
                name or "" for name in texts.get(self.name_column or "", next(iter(texts.values())))
            ]
        return data, labels

    def values(self, catalog: Catalog, items: np.ndarray) -> np.ndarray:
        """For each item, the numbers that it is a bin of, read again from the file. NaN where there are none."""
        names = catalog.feature_names(items)
        binned = sorted({name for name, low in zip(names, catalog.bounds[items, 0], strict=True) if not np.isnan(low)})
        found: dict[str, list[np.ndarray]] = {name: [] for name in binned}
        for batch in (self.table if self.transposed else self.table.select(binned)).batches() if binned else ():
            for name, numbers in self._numbers(batch, binned):
                found[name].append(numbers)
        lines = [np.concatenate([[], *found.get(name, [])]) for name in names]
        unknown = np.full(catalog.n_rows, np.nan)  # Also for a name that several features share.
        return np.array([line if len(line) == catalog.n_rows else unknown for line in lines])

    def _numbers(self, batch: pa.RecordBatch, features: list[str]) -> Iterator[tuple[str, np.ndarray]]:
        if not self.transposed:
            return zip(features, map(to_numbers, batch.columns), strict=True)
        batch = batch.filter(pc.is_in(batch.column(self.name_column), from_strings(features)))
        samples = [to_numbers(column) for column in batch.drop_columns([self.name_column]).columns]
        return zip(batch.column(self.name_column).to_pylist(), np.column_stack(samples), strict=True)


def _settled(table: Table, options: Options) -> Options:
    numbers = [name for name, kind in table.kinds.items() if kind == "number"]
    for some in (numbers[:20], numbers) if options.may_be_onehot and numbers else ():
        batch = next(table.select(some).batches(), None)
        settled = with_binning_for(options, Cells.of(some, batch.columns, "number").values) if batch else options
        if settled is options or some is numbers:
            return settled
    return options


def _turned(names: list[str], samples: Sequence[pa.Array], kind: Kind) -> list[Cells]:
    """Columns that are transactions, as the cells of features."""
    if kind != "text":
        return [Cells(names, Cells.of(names, samples, kind).values.T, [])]
    cells = Cells.join([Cells.of([""], [sample], kind) for sample in samples])
    codes = cells.values.reshape(len(samples), -1).T
    return [Cells([name], codes[at : at + 1], cells.words) for at, name in enumerate(names)]
