"""Parquet. A row group belongs to the split in whose share of the file's rows it starts."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec
import pyarrow as pa
import pyarrow.parquet

from patternmill.tables.kinds import Kind, declared_kind
from patternmill.tables.layout import ROW_NAMES, Layout
from patternmill.tables.sources import open_bytes, suffixes, unreadable
from patternmill.tables.text import BLOCK_BYTES

_PANDAS_INDEX = "__index_level_0__"


@contextmanager
def open_parquet(url: str) -> Iterator[pyarrow.parquet.ParquetFile]:
    with open_bytes(url) as stream:
        try:
            seekable = io.BytesIO(stream.read()) if suffixes(url)[1] else stream
            yield pyarrow.parquet.ParquetFile(seekable, page_checksum_verification=True, pre_buffer=False)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeError) as error:
            raise unreadable(url, error) from error


def _renamed(names: list[str]) -> list[str]:
    return [ROW_NAMES if name == _PANDAS_INDEX else name for name in names]


def describe(layout: Layout) -> Layout:
    with open_parquet(layout.url) as file:
        schema = file.schema_arrow
    names = _renamed(schema.names)
    declared = dict(zip(names, map(declared_kind, schema.types), strict=True))
    return msgspec.structs.replace(layout, names=names, declared=declared)


def read(
    layout: Layout, kinds: Mapping[str, Kind], start: int, stop: int, block_bytes: int = BLOCK_BYTES
) -> Iterator[pa.RecordBatch]:
    with open_parquet(layout.url) as file:
        stored = [name for name, ours in zip(file.schema_arrow.names, layout.names, strict=True) if ours in kinds]
        total, first_row = file.metadata.num_rows, 0
        row_bytes = max(8 * len(kinds), layout.size // max(1, total), 1)
        batch_rows = max(1 if "items" in kinds.values() else 256, block_bytes // row_bytes)
        for group in range(file.num_row_groups):
            if start * total <= first_row * layout.size < stop * total:
                for batch in file.iter_batches(batch_rows, [group], stored, use_threads=False):
                    yield batch.rename_columns(_renamed(batch.schema.names))
            first_row += file.metadata.row_group(group).num_rows
