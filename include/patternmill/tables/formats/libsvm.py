"""LIBSVM's `label index:value ...`. Feature 7 becomes the column `f7`, and the label the last column, `class`.

The format has no header, so this is the one format whose files are read through in order to open them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

import msgspec
import pyarrow as pa

from patternmill.errors import InputError
from patternmill.tables.cells import BadRow
from patternmill.tables.formats.records import sparse_batches
from patternmill.tables.kinds import Kind
from patternmill.tables.layout import Layout
from patternmill.tables.text import BLOCK_BYTES, read_blocks

LABEL = "class"
MAX_FEATURES = 100_000
_FEATURE = re.compile(r"f(0|[1-9][0-9]{0,8})")
_RECORD = re.compile(r"[^\s:]++(?:\s++(?:[0-9]{1,9}|qid):[^\s:]++)*+")


def describe(layout: Layout, head: str) -> Layout:
    indices: set[int] = set()
    for block in read_blocks(layout, 0, layout.size):
        indices.update(map(int, set(re.findall(rb"[ \t]([0-9]{1,9}):", re.sub(rb"#.*", b"", block)))))
        if len(indices) > MAX_FEATURES:
            problem = f"{layout.url} has more features than the limit of {MAX_FEATURES:,} for LIBSVM."
            raise InputError(f"{problem} Keep the commoner ones, or store it as baskets.")
    return with_features(layout, (f"f{index}" for index in indices))


def with_features(layout: Layout, names: Iterable[str]) -> Layout:
    """Add those of the names that are features. One that a file never mentions is zero in all its rows."""
    features = sorted(filter(_FEATURE.fullmatch, {*layout.names, *map(str, names)}), key=lambda name: int(name[1:]))
    declared: dict[str, Kind] = {**dict.fromkeys(features, "number"), LABEL: "text"}
    return msgspec.structs.replace(layout, names=list(declared), declared=declared)


def read(
    layout: Layout, kinds: Mapping[str, Kind], start: int, stop: int, block_bytes: int = BLOCK_BYTES
) -> Iterator[pa.RecordBatch]:
    places = {name: int(name[1:]) for name in kinds if name != LABEL} | {LABEL: -1}
    for block in read_blocks(layout, start, stop, block_bytes=block_bytes):
        lines = filter(None, (line.partition("#")[0].strip("\ufeff").strip() for line in block.decode().split("\n")))
        yield from sparse_batches([_parse_row(line, at) for at, line in enumerate(lines)], places, ["0"] * len(places))


def _parse_row(line: str, row: int) -> dict[int, str]:
    if _RECORD.fullmatch(line):
        label, *pairs = (word.split(":") for word in line.split() if not word.startswith("qid:"))
        cells = {-1: label[0]} | {int(index): value for index, value in pairs}
        if len(cells) == len(pairs) + 1:
            return cells
    raise BadRow(row, f"{line[:60]!r} is not a label and then `index:value` pairs, each index once. Correct it.")
