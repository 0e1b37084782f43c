"""Baskets, one a line, and their transpose: the PaMPa-HD paper's lists `item,row row ...`."""

import re
from collections.abc import Iterator, Mapping

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patternmill.tables.arrays import from_numpy, to_numpy, without
from patternmill.tables.cells import BadRow
from patternmill.tables.kinds import Kind
from patternmill.tables.layout import Layout
from patternmill.tables.text import BLOCK_BYTES, read_blocks, split_lines


def describe(layout: Layout, head: str) -> Layout:
    offset = len("\ufeff".encode()) if head.startswith("\ufeff") else 0
    declared: dict[str, Kind] = {"items": "items"} if layout.format == "baskets" else {"item": "label", "rows": "items"}
    # Items may hold spaces only if something else parts them. Among bare numbers, a tab is just a space.
    marks = [mark for mark in (",;\t" if re.search(r"[^\W\d]", head) else ",;") if re.search(rf"{mark} *\S", head)]
    delimiter = max(marks, key=head.count, default=" ")
    return msgspec.structs.replace(layout, names=list(declared), declared=declared, offset=offset, delimiter=delimiter)


def read(
    layout: Layout, kinds: Mapping[str, Kind], start: int, stop: int, block_bytes: int = BLOCK_BYTES
) -> Iterator[pa.RecordBatch]:
    for block in read_blocks(layout, start, stop, block_bytes=block_bytes):
        lines = split_lines(block)
        columns = [_split_items(lines, layout.delimiter)] if layout.format == "baskets" else _split_lists(lines)
        yield pa.RecordBatch.from_arrays(columns, layout.names)


def _split_items(lines: pa.Array, delimiter: str) -> pa.Array:
    if delimiter == " ":
        return pc.ascii_split_whitespace(lines)
    if pc.any(pc.match_substring(lines, '"')).as_py():
        # Mark the delimiters that stand outside quotes.
        cell = rf' *(?:"((?:[^"]|"")*)" *|([^{delimiter}]*))(?:{delimiter}|$)'
        lines = pc.replace_substring(pc.replace_substring_regex(lines, cell, "\\1\\2\x1f"), '""', '"')
        delimiter = "\x1f"
    baskets = pc.split_pattern(lines, delimiter)
    items = pc.utf8_trim_whitespace(baskets.values)
    present = to_numpy(pc.binary_length(items), np.int32) > 0
    offsets = np.concatenate([[0], present.cumsum()])[to_numpy(baskets.offsets, np.int32)]
    return pa.ListArray.from_arrays(from_numpy(offsets.astype(np.int32)), items.filter(from_numpy(present)))


def _split_lists(lines: pa.Array) -> list[pa.Array]:
    halves = pc.split_pattern(lines, ",", max_splits=1, reverse=True)
    short = to_numpy(pc.list_value_length(halves), np.int32) < 2
    if short.any():
        raise BadRow(int(short.argmax()), "it has no comma. Write each line as `item,row row ...`.")
    items, rows = (
        pc.utf8_trim_whitespace(halves.values.take(from_numpy(np.arange(half, 2 * len(lines), 2)))) for half in (0, 1)
    )
    return [items, pc.ascii_split_whitespace(without(rows, to_numpy(pc.binary_length(rows), np.int32) == 0))]
