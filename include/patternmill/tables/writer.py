"""Writing batches as they come, in the format that the suffix names. The file appears whole or not at all."""

import gzip
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from patternmill import storage
from patternmill.errors import InputError
from patternmill.storage import Location
from patternmill.tables.arrays import from_numpy, from_strings, matches
from patternmill.tables.kinds import number_pattern
from patternmill.tables.sources import suffixes

Batches = Iterable[pa.RecordBatch]


def check_output(url: Location, parameter: str = "out", also: tuple[str, ...] = ()) -> None:
    """Refuse a place that `write_batches` would refuse, before the work is done. `also` adds suffixes."""
    suffix, compression = suffixes(url)
    known = [*_WRITERS, *also]
    if suffix not in known or compression not in ("", ".gz"):
        raise InputError(f"{parameter}={str(url)!r} names no known format. End it in {', '.join(known)}.")
    files, path = storage.locate(url)
    if files.isdir(path):
        raise InputError(f"{parameter}={str(url)!r} is a folder. Name a file.")


def write_batches(url: Location, batches: Batches, schema: pa.Schema | None = None) -> int:
    """Write .csv, .tsv, .jsonl (each also as .gz) or .parquet, and return the number of rows.

    `schema` is needed if there may be no batch; Parquet keeps its metadata. In CSV and TSV, a list becomes one cell
    with `; ` between its items, and text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    check_output(url)
    batches = iter(batches)
    if schema is None:
        first = next(batches)
        schema, batches = first.schema, chain([first], batches)
    rows = 0

    def counted() -> Batches:
        nonlocal rows
        for batch in batches:
            rows += batch.num_rows
            yield batch

    with writing(url) as stream:
        _WRITERS[suffixes(url)[0]](stream, schema, counted())
    return rows


@contextmanager
def writing(url: Location) -> Iterator[Any]:
    """`storage.writing`, through gzip if the name ends in .gz. Equal content gives equal bytes."""
    with storage.writing(url) as stored:
        if suffixes(url)[1] != ".gz":
            yield stored
            return
        with gzip.GzipFile("", "wb", 4, stored, mtime=0) as stream:
            yield stream


def _write_parquet(stream: Any, schema: pa.Schema, batches: Batches) -> None:
    with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd", write_page_checksum=True) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_json_lines(stream: Any, schema: pa.Schema, batches: Batches) -> None:
    encoder = msgspec.json.Encoder()
    for batch in batches:
        stream.write(encoder.encode_lines(batch.to_pylist()))


def _write_delimited(stream: Any, schema: pa.Schema, batches: Batches, delimiter: str) -> None:
    names = neutralise(from_strings(schema.names))
    quoting = "needed" if _needs_quotes(names, delimiter) else "none"
    header = pa.RecordBatch.from_arrays([names[at : at + 1] for at in range(len(names))], schema.names)
    pyarrow.csv.write_csv(
        header, stream, pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style=quoting)
    )
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter)
    for batch in batches:
        cells = pa.RecordBatch.from_arrays([_as_cells(column) for column in batch.columns], schema.names)
        pyarrow.csv.write_csv(cells, stream, options)


def _needs_quotes(texts: pa.Array, delimiter: str) -> bool:
    return pc.any(pc.match_substring_regex(texts, f'["\r\n{delimiter}]')).as_py()


def _as_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _as_cells(column.dictionary).take(column.indices)
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), from_strings(["; "])[0])
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return neutralise(column.cast(pa.string())) if is_text else column


def neutralise(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run. Numbers such as -1, and a bare sign, are safe."""
    risky = matches(texts, r"(?s)(?:\s*[=+\-@]|[\t\r]).*") & ~matches(texts, f"[+-]|{number_pattern('.')}")
    return pc.if_else(from_numpy(risky), pc.utf8_replace_slice(texts, 0, 0, "'"), texts) if risky.any() else texts


_WRITERS: dict[str, Callable[[Any, pa.Schema, Batches], None]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
}
