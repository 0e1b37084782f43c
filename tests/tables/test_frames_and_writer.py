import csv
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from patternmill import InputError, read_table
from patternmill.tables.arrays import to_codes, to_numbers
from patternmill.tables.frames import open_frame
from patternmill.tables.reader import open_table
from patternmill.tables.writer import write_batches


def content(source):
    return source.kinds, [row for batch in source.batches() for row in batch.to_pylist()]


def test_a_frame_means_the_same_as_its_files(tmp_path):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3, 4], "Int64"),
            "size": np.array([0.5, np.nan, 2, 3], np.float32),
            "colour": pd.Categorical(["red", "?", " red", None]),
            "name": ["a", "NA", "b", "c"],
            "member": [True, False, True, True],
        }
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    kinds, rows = content(open_frame(frame))
    assert list(kinds.values()) == ["number", "number", "text", "text", "boolean"]
    assert rows[1] == {"count": None, "size": None, "colour": None, "name": None, "member": False}
    assert content(open_table(tmp_path / "t.csv")) == content(open_table(tmp_path / "t.parquet")) == (kinds, rows)


def test_strings_are_text_unless_pandas_failed_to_read_them_as_numbers():
    frame = pd.DataFrame({"code": ["1", "2", "3", "4"], "gappy": ["1", "?", "3", "4"], "typo": [1, 2, "3x", 4.5]})
    assert open_frame(frame).kinds == {"code": "text", "gappy": "number", "typo": "number"}
    with pytest.raises(InputError, match="row 3: column 'typo' holds '3x'"):
        list(open_frame(frame).batches(rows=2))


def test_bins_made_by_pandas_are_categories():
    _, rows = content(open_frame(pd.DataFrame({"age": pd.cut([1, 7, 99], [0, 5, 10])})))
    assert [row["age"] for row in rows] == ["(0, 5]", "(5, 10]", None]


def test_arrays_and_rows_are_named_by_position_and_can_be_retyped():
    for data in ([[1, "a"], [2.0, None]], np.array([[1, "a"], [2.0, None]], object)):
        (batch,) = open_frame(data).typed({"x0": "text"}).batches()
        assert batch.to_pydict() == {"x0": ["1", "2"], "x1": ["a", None]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.array([[1.0], [np.inf]]), "row 2: column 'x0' .* not finite"),
        (np.array([[2**53 + 1]]), "too long"),
        (np.arange(3), "1 dimensions"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "2 columns named '1'"),
        (pd.DataFrame({"nested": [{"a": 1}]}), "'nested' holds struct"),
    ],
)
def test_data_that_would_be_misread_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        content(open_frame(data))


def test_sliced_columns_reach_numpy():
    assert np.array_equal(to_numbers(pa.array([1, 2, None, 4.0])[1:]), [2, np.nan, 4], equal_nan=True)
    codes, values = to_codes(pa.array(["a", "b", None, "a"]).dictionary_encode()[1:])
    assert (codes.tolist(), values) == ([1, -1, 0], ["a", "b"])


TEXTS = ["=1+1", " +cmd|x", "@SUM(A1)", "-2+3", "-1.5", "+", 'a,"b"\nc', None]
BATCH = pa.record_batch({"=name": pa.array(TEXTS).dictionary_encode(), "x": [-0.5] * 8, "items": [["=a", "b"]] * 8})


@pytest.mark.parametrize(("name", "delimiter"), [("o.csv", ","), ("o.tsv", "\t")])
def test_formulas_are_neutralised_for_spreadsheets(name, delimiter, tmp_path):
    assert write_batches(tmp_path / name, [BATCH[:3], BATCH[3:]]) == 8
    with (tmp_path / name).open(newline="") as file:
        header, *rows = csv.reader(file, delimiter=delimiter)
    assert header == ["'=name", "x", "items"] and rows[0][1:] == ["-0.5", "'=a; b"]
    assert [row[0] for row in rows] == ["'=1+1", "' +cmd|x", "'@SUM(A1)", "'-2+3", "-1.5", "+", 'a,"b"\nc', ""]


def test_parquet_and_json_lines_are_exact(tmp_path):
    write_batches(tmp_path / "o.parquet", [BATCH])
    write_batches(tmp_path / "o.jsonl", [BATCH])
    assert pyarrow.parquet.read_table(tmp_path / "o.parquet").to_pylist() == BATCH.to_pylist()
    assert list(map(json.loads, (tmp_path / "o.jsonl").read_text().splitlines())) == BATCH.to_pylist()


def test_no_rows_still_give_a_header(tmp_path):
    assert write_batches(tmp_path / "o.csv.gz", [], pa.schema({"a": pa.int8(), "b,c": pa.string()})) == 0
    assert list(read_table(tmp_path / "o.csv.gz")) == ["a", "b,c"]


@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.jsonl.gz"])
def test_a_failure_leaves_the_earlier_file_and_nothing_else(name, tmp_path):
    def failing():
        yield BATCH
        raise InputError("bad row")

    (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match="bad row"):
        write_batches(tmp_path / name, failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match="names no known format"):
        write_batches(tmp_path / "o.xlsx", [BATCH])
