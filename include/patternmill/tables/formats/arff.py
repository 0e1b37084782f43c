"""Weka's ARFF, dense and sparse, and KEEL's `.dat`, which is a dialect of it. Both declare their columns' types."""

import io
import re
from collections.abc import Iterator, Mapping

import msgspec
import pyarrow as pa

from patternmill.errors import InputError
from patternmill.tables.cells import BadRow
from patternmill.tables.formats.delimited import parse_block
from patternmill.tables.formats.records import sparse_batches
from patternmill.tables.kinds import Kind
from patternmill.tables.layout import Layout
from patternmill.tables.text import BLOCK_BYTES, HEAD_BYTES, read_blocks

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.*)", re.IGNORECASE)
_TYPES: dict[str, Kind] = {"numeric": "number", "real": "number", "integer": "number", "string": "text", "date": "text"}
_CELL = re.compile(rf"\s*+({_QUOTED}|(?!['\"])[^,%]*+)\s*+(,|%.*|$)")
_SPARSE_CELL = re.compile(rf"\s*+([0-9]{{1,9}})\s++({_QUOTED}|(?!['\"])[^,}}]++)\s*+(,|}}\s*+(?:%.*)?$)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def describe(layout: Layout, head: str) -> Layout:
    columns: list[tuple[str, Kind, str]] = []
    offset = 0
    for block in read_blocks(layout, 0, layout.size, block_bytes=HEAD_BYTES):
        for stored in io.BytesIO(block):
            offset += len(stored)
            line = stored.decode().strip("\ufeff").strip()
            if line.lower().startswith("@attribute"):
                columns.append(_attribute(line, layout.url))
            elif line.lower().startswith("@data") and columns:
                names, kinds, defaults = map(list, zip(*columns, strict=True))
                declared = dict(zip(names, kinds, strict=True))
                return msgspec.structs.replace(layout, names=names, declared=declared, defaults=defaults, offset=offset)
    raise InputError(f"{layout.url} lacks the lines `@attribute` and then `@data`. Check that it is ARFF or KEEL.")


def _attribute(line: str, url: str) -> tuple[str, Kind, str]:
    """The name, the kind, and the value that a sparse row leaves out: zero, or the first of the categories."""
    name, declared = found.groups() if (found := _ATTRIBUTE.match(line)) else ("", "")
    name = _unquote(name)
    if name and declared.startswith("{") and (first := _CELL.match(declared.rpartition("}")[0], 1)):
        return name, "text", _unquote(first[1])
    kind = _TYPES.get(re.split(r"\W", declared.lower())[0])
    if not name or kind is None:
        raise InputError(f"{url} declares {line[:80]!r}. Give a name, then {{a, b}} or one of {', '.join(_TYPES)}.")
    return name, kind, "0" if kind == "number" else ""


def _unquote(cell: str) -> str:
    if cell[:1] not in ("'", '"'):
        return cell.strip()
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])


def read(
    layout: Layout, kinds: Mapping[str, Kind], start: int, stop: int, block_bytes: int = BLOCK_BYTES
) -> Iterator[pa.RecordBatch]:
    places = {name: at for at, name in enumerate(layout.names) if name in kinds} or {layout.names[0]: 0}
    for block in read_blocks(layout, start, stop, block_bytes=block_bytes):
        if not any(mark in block for mark in b"'\"%{"):
            yield parse_block(block, layout, kinds)
            continue
        lines = [line for line in map(str.strip, block.decode().split("\n")) if line and not line.startswith("%")]
        rows = [_parse_row(line, at, len(layout.names)) for at, line in enumerate(lines)]
        yield from sparse_batches(rows, places, [layout.defaults[at] for at in places.values()])


def _parse_row(line: str, row: int, width: int) -> dict[int, str]:
    if re.fullmatch(r"{\s*+}", line):
        return {}
    sparse = line.startswith("{")
    cells: dict[int, str] = {}
    position, pattern = (1, _SPARSE_CELL) if sparse else (0, _CELL)
    while found := pattern.match(line, position):
        *_, value, ending = found.groups()
        place = int(found[1]) if sparse else len(cells)
        if place >= width or place in cells:
            break
        cells[place], position = _unquote(value), found.end()
        if ending != ",":
            if sparse or len(cells) == width:
                return cells
            break
    raise BadRow(row, f"{line[:60]!r} does not fit the {width} attributes. Check its commas, quotes and braces.")
