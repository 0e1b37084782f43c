"""Batches of strings from records that were parsed in Python, dense or sparse."""

import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pyarrow as pa

from patternmill.tables.arrays import from_numpy, from_strings
from patternmill.tables.cells import BadRow
from patternmill.tables.layout import Layout

_BATCH_CELLS = 1 << 22


def dense_batch(rows: list[list[str]], layout: Layout, wanted: Collection[str]) -> pa.RecordBatch:
    """Rows with nothing in them are left out, and so are empty cells beyond the last column."""
    needed = max((at + 1 for at, name in enumerate(layout.names) if name), default=0)
    unnamed = [at for at, name in enumerate(layout.names[:needed]) if not name]
    rows = [row for row in rows if "".join(row).strip()]
    for at, row in enumerate(rows):
        if len(row) < needed or "".join([*row[needed:], *(row[place] for place in unnamed)]).strip():
            problem = (
                f"{layout.delimiter.join(row)[:60]!r} has {len(row)} fields, which do not fit the header's {needed}."
            )
            raise BadRow(at, f"{problem} Correct the row or, if each line is a basket, name the file *.basket.")
    places = {name: at for at, name in enumerate(layout.names) if name in wanted or at == needed - 1}
    return pa.RecordBatch.from_arrays([from_strings([row[at] for row in rows]) for at in places.values()], list(places))


def refuse_totals(last_rows: list[str]) -> None:
    """A sheet often ends in a row of sums, which would pass for data. Call this after the last batch."""
    totals = [bool(re.match(r'(?i)[\s,;"]*(grand )?totals?:?[ "]*([,;|\t]|$)', row)) for row in last_rows]
    if len(totals) > 1 and totals[-1] and not any(totals[:-1]):
        raise BadRow(-1, f"{last_rows[-1][:60]!r} looks like a row of totals. Delete it or, if it is data, move it up.")


def sparse_batches(
    rows: list[dict[int, str]], places: Mapping[str, int], defaults: list[str]
) -> Iterator[pa.RecordBatch]:
    """The columns at `places`, each with its default where a row leaves it out. A batch's size is bounded."""
    columns = {place: column for column, place in enumerate(places.values())}
    step = max(1, _BATCH_CELLS // len(places))
    for first in range(0, len(rows), step):
        part, values = rows[first : first + step], list(defaults)
        sources = np.repeat(np.arange(len(places), dtype=np.int32)[:, None], len(part), axis=1)
        for at, row in enumerate(part):
            for place in row.keys() & columns.keys():
                sources[columns[place], at] = len(values)
                values.append(row[place])
        cells = from_strings(values)
        yield pa.RecordBatch.from_arrays([cells.take(from_numpy(source)) for source in sources], list(places))
