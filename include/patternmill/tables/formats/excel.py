"""Excel and OpenDocument workbooks: the first sheet that holds anything, with formulas as their saved values."""

import io
import logging
from collections.abc import Iterator, Mapping
from itertools import islice

import msgspec
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError

from patternmill.tables.formats.records import dense_batch, refuse_totals
from patternmill.tables.header import HEAD_ROWS, find_decimal, find_header
from patternmill.tables.kinds import Kind
from patternmill.tables.layout import Layout
from patternmill.tables.sources import open_bytes, unreadable
from patternmill.tables.text import BLOCK_BYTES

log = logging.getLogger(__name__)


def _open_sheet(url: str, announce: bool = False) -> Iterator[list[str]]:
    with open_bytes(url) as stream:
        content = io.BytesIO(stream.read())
    try:
        book = CalamineWorkbook.from_filelike(content)
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheet = next((sheet for sheet in sheets if sheet.height), None)
    except CalamineError as error:
        raise unreadable(url, error) from error
    if sheet is None:
        return iter([])
    if announce and len(book.sheet_names) > 1:
        log.warning("%s has %d sheets; reading %r.", url, len(book.sheet_names), sheet.name)
    return ([_as_typed(cell) for cell in row] for row in sheet.iter_rows(preserve_errors=True))


def _as_typed(cell: object) -> str:
    """A sheet holds every number as a float, and shows 1.0 as 1."""
    if isinstance(cell, CellError):
        return cell.value
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def describe(layout: Layout) -> Layout:
    rows = list(islice(_open_sheet(layout.url, announce=True), HEAD_ROWS))
    names, first_row = find_header(rows, layout.url)
    return msgspec.structs.replace(layout, names=names, offset=first_row, decimal=find_decimal(rows[first_row:], ""))


def read(
    layout: Layout, kinds: Mapping[str, Kind], start: int, stop: int, block_bytes: int = BLOCK_BYTES
) -> Iterator[pa.RecordBatch]:
    rows = islice(_open_sheet(layout.url), layout.offset, None)
    last: list[list[str]] = []
    while part := list(islice(rows, max(1, block_bytes // (8 * len(layout.names))))):
        yield dense_batch(part, layout, kinds)
        last = part
    refuse_totals([",".join(row) for row in last if any(row)])
