"""Between Arrow and NumPy, by way of the buffers.

`pyarrow.array`, `pyarrow.scalar` and `Array.to_numpy` import pandas, which costs a task more than its work.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_numpy(column: pa.Array, dtype: type, missing: float = 0) -> np.ndarray:
    """A column of numbers or booleans, with `missing` in place of nulls. The result may be a read-only view."""
    if not len(column):
        return np.empty(0, dtype)
    stored: type = np.uint8 if dtype is bool else dtype
    if column.type != (wanted := pa.from_numpy_dtype(stored)):
        column = column.cast(wanted)
    values: np.ndarray = np.frombuffer(column.buffers()[1], stored, column.offset + len(column))[column.offset :]
    if column.null_count:
        values = np.where(to_numpy(pc.is_valid(column), bool), values, stored(missing))
    return values.view(dtype)


def to_numbers(column: pa.Array) -> np.ndarray:
    """A number column as float64, with NaN where a value is missing."""
    return to_numpy(column, np.float64, np.nan)


def to_codes(column: pa.Array) -> tuple[np.ndarray, list[str]]:
    """A text or label column as int32 positions in a list of distinct values, with -1 where a value is missing."""
    return to_numpy(column.indices, np.int32, -1), column.dictionary.to_pylist()


def from_numpy(values: np.ndarray, missing: np.ndarray | None = None) -> pa.Array:
    """A vector of numbers or booleans, with nulls where `missing` is true."""
    content = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    validity = None if missing is None else pa.py_buffer(np.packbits(~missing, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, pa.py_buffer(content)])


def from_strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    wide = pa.LargeStringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))
    return wide.cast(pa.string())


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Which texts match the whole pattern. A null matches nothing."""
    return to_numpy(pc.match_substring_regex(texts, f"^(?:{pattern})$"), bool)


def without(column: pa.Array, dropped: np.ndarray) -> pa.Array:
    """The column with nulls where `dropped` is true."""
    return pc.if_else(from_numpy(dropped), pa.nulls(len(column), column.type), column) if dropped.any() else column
