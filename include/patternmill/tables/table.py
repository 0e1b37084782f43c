"""A table on disk: small enough to send to every mapper, and all that a mapper needs to read its share."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from itertools import pairwise
from types import ModuleType
from typing import Self

import msgspec
import pyarrow as pa

from patternmill.errors import InputError
from patternmill.tables.cells import conform_all
from patternmill.tables.columns import Columns
from patternmill.tables.kinds import Kind
from patternmill.tables.layout import ROW_NAMES, Layout
from patternmill.tables.sources import file_size
from patternmill.tables.text import BLOCK_BYTES, decoding, is_splittable

SPLIT_BYTES = 32 << 20
FORMATS = {
    "csv": "delimited",
    "parquet": "parquet",
    "excel": "excel",
    "arff": "arff",
    "keel": "arff",
    "libsvm": "libsvm",
    "baskets": "baskets",
    "tidlists": "baskets",
}


def format_module(name: str) -> ModuleType:
    """Each has `describe`, which completes a `Layout`, and `read`, which gives batches for `conform_all`."""
    return import_module(f"patternmill.tables.formats.{FORMATS[name]}")


class Split(msgspec.Struct, frozen=True):
    """The rows that start within a range of one file's bytes."""

    file: int
    start: int
    stop: int


class Table(Columns, frozen=True):
    files: list[Layout]

    @property
    def format(self) -> str:
        return self.files[0].format

    @property
    def size(self) -> int:
        """Bytes as stored."""
        return sum(layout.size for layout in self.files)

    @property
    def row_names(self) -> str | None:
        """The column of row names, if the file has an unnamed one, as R and pandas write it."""
        return ROW_NAMES if ROW_NAMES in self.kinds else None

    def _widened(self, names: list[str]) -> Self:
        """A LIBSVM file need not mention every feature that a model knows."""
        if self.format != "libsvm":
            return self
        files = [format_module("libsvm").with_features(layout, names) for layout in self.files]
        added = {name: kind for name, kind in files[0].declared.items() if name not in self.files[0].declared}
        return msgspec.structs.replace(self, kinds=self.kinds | added, files=files)

    def splits(self, split_bytes: int = SPLIT_BYTES) -> list[Split]:
        """Shares of about equal size, in row order, made without reading. A split may turn out to hold no row."""
        splits = []
        for file, layout in enumerate(self.files):
            count = -(-layout.size // split_bytes) if is_splittable(layout) and layout.format != "excel" else 1
            bounds = [layout.size * part // count for part in range(count + 1)]
            splits += [Split(file, start, stop) for start, stop in pairwise(bounds)]
        return splits

    def read(self, split: Split, block_bytes: int = BLOCK_BYTES) -> Iterator[pa.RecordBatch]:
        """The split's rows in order, in batches that are never empty and stem from about `block_bytes` each."""
        layout = self.files[split.file]
        if file_size(layout.url) != layout.size:
            raise InputError(f"{layout.url} changed while it was being read. Run again once it is complete.")
        try:
            yield from read_range(layout, self.kinds, split.start, split.stop, block_bytes)
        except InputError:
            if split.start:  # Only a reader that starts at the top can tell which row is at fault.
                for _ in read_range(layout, self.kinds, 0, layout.size, block_bytes):
                    pass
            raise

    def batches(self, block_bytes: int = BLOCK_BYTES) -> Iterator[pa.RecordBatch]:
        """All rows in order."""
        for file, layout in enumerate(self.files):
            yield from self.read(Split(file, 0, layout.size), block_bytes)


def read_range(
    layout: Layout, kinds: Mapping[str, Kind], start: int, stop: int, block_bytes: int
) -> Iterator[pa.RecordBatch]:
    batches = format_module(layout.format).read(layout, kinds, start, stop, block_bytes)
    with decoding(layout.url):
        yield from conform_all(batches, kinds, layout.url, layout.decimal)
