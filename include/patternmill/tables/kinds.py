"""What a column holds, and how that is decided from a sample of cells that came as text.

| Kind    | Arrow type                 | Holds                                                              |
|---------|----------------------------|--------------------------------------------------------------------|
| number  | float64                    | finite numbers                                                     |
| text    | dictionary<int32, string>  | categories                                                         |
| boolean | bool                       | true or false                                                      |
| label   | dictionary<int32, string>  | classes and row names, as typed: `NA` is a label, not a missing one |
| items   | list<string>               | a basket                                                           |
"""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patternmill.tables.arrays import from_strings, matches, to_numpy

Kind = Literal["number", "text", "boolean", "label", "items"]

TEXT = pa.dictionary(pa.int32(), pa.string())
ARROW_TYPES: dict[Kind, pa.DataType] = {
    "number": pa.float64(),
    "text": TEXT,
    "boolean": pa.bool_(),
    "label": TEXT,
    "items": pa.list_(pa.string()),
}

_NO_LABEL = ["", "?", "<null>"]
_NO_TEXT = [*_NO_LABEL, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"]
MISSING: dict[Kind, list[str]] = {
    "label": _NO_LABEL,
    "text": _NO_TEXT,
    "boolean": [*_NO_TEXT, "None"],
    "number": [*_NO_TEXT, "None", "na", "NAN", "-", "."],
}

TRUE, FALSE = "(?i:true)", "(?i:false)"
INFINITY = r"[+-]?(?i:inf|infinity)"


def number_pattern(decimal: str) -> str:
    """A number with this decimal mark, and with no marks between its thousands."""
    return rf"[+-]?(?:\d+[{decimal}]?\d*|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


def grouped_pattern(decimal: str) -> str:
    """A number such as 1,234.5, or 1.234,5 if the decimal mark is a comma."""
    other = "," if decimal == "." else "."
    return rf"[+\-−]?[1-9]\d{{0,2}}(?:[{other} '’\x{{a0}}\x{{202f}}]\d{{3}})+(?:[{decimal}]\d*)?"  # noqa: RUF001


_MARKS = {kind: pc.SetLookupOptions(from_strings(marks)) for kind, marks in MISSING.items()}


def is_missing(texts: pa.Array, kind: Kind) -> np.ndarray:
    return to_numpy(pc.is_in(texts, options=_MARKS[kind]), bool)


_NUMERIC = "|".join([f"−?{number_pattern('.,')}", grouped_pattern("."), grouped_pattern(","), INFINITY])  # noqa: RUF001
_AMOUNT = rf"\(?[<>]?[+-]?[$€£¥]? ?(?:{_NUMERIC}) ?[$€£¥%]?[)-]?"
"""Such as $1,200, 12%, <0.5 or an accountant's (3.5): meant as a number, but not safely read as one."""


def declared_kind(stored: pa.DataType) -> Kind:
    """The kind of a column that comes with an Arrow type."""
    if pa.types.is_boolean(stored):
        return "boolean"
    if pa.types.is_integer(stored) or pa.types.is_floating(stored) or pa.types.is_decimal(stored):
        return "number"
    return "items" if pa.types.is_list(stored) or pa.types.is_large_list(stored) else "text"


def infer_kinds(columns: list[pa.Array]) -> list[Kind | None]:
    """The kinds of equally long columns of strings; `None` for a column with no value yet.

    All cells are matched at once, as there may be many thousands of short columns.
    """
    if not columns:
        return []
    cells = pc.utf8_trim_whitespace(pa.concat_arrays(columns))
    shape = len(columns), len(columns[0])
    present = to_numpy(cells.is_valid(), bool) & ~is_missing(cells, "number")
    numeric = matches(cells, _NUMERIC).reshape(shape)
    words = present.reshape(shape) & ~numeric
    padded = np.asarray(matches(cells, r"0\d+").reshape(shape).any(axis=1))
    filled = np.asarray(present.reshape(shape).any(axis=1))

    def decide(at: int) -> Kind | None:
        if not filled[at]:
            return None
        if padded[at]:  # Codes such as 01 or 00501, whose zeros a number would lose.
            return "text"
        if not words[at].any():
            return "number"
        return _kind_with_words(cells.slice(at * shape[1], shape[1]), numeric[at], words[at])

    return [decide(at) for at in range(len(columns))]


def _kind_with_words(cells: pa.Array, numeric: np.ndarray, words: np.ndarray) -> Kind:
    """Numbers with a stray word still count as numbers, so that reading reports the word and retypes nothing."""
    if not numeric.any() and matches(cells, f"{TRUE}|{FALSE}")[words].all():
        return "boolean"
    values = np.array(cells.to_pylist(), dtype=object)
    rare = words.sum() <= max(1, len(cells) // 100) and numeric.sum() >= 3
    repetitive = len(set(values[numeric])) > 20 * len(set(values[words]))
    amounts = matches(cells, _AMOUNT)[words].all() and (len(set(values)) > 20 or matches(cells, r".*\d[.,]\d.*").any())
    return "number" if rare or repetitive or amounts else "text"
