"""However a source is cut up, its rows come once each and in order."""

import csv
import io
import os
import subprocess
import sys

import fsspec
import msgspec
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternmill import InputError, read_table
from patternmill.tables import text
from patternmill.tables.reader import open_table
from patternmill.tables.sources import fingerprint, list_files, stamp
from patternmill.tables.table import Table


def rows_by_split(table, split_bytes, block_bytes=1 << 20):
    table = msgspec.json.decode(msgspec.json.encode(table), type=Table)
    batches = (batch for split in table.splits(split_bytes) for batch in table.read(split, block_bytes))
    return [list(row.values()) for batch in batches for row in batch.to_pylist()]


cells = st.text('ab,"\né', max_size=8).map(lambda inner: f"<{inner}>")


@given(
    rows=st.lists(st.tuples(cells, st.integers(-9, 9), cells), min_size=1, max_size=12),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    split_bytes=st.integers(3, 60),
    block_bytes=st.integers(1, 60),
)
def test_quoted_line_breaks_survive_any_split(tmp_path, rows, quoting, ending, split_bytes, block_bytes):
    content = io.StringIO()
    csv.writer(content, quoting=quoting, lineterminator=ending).writerows([["a", "n", "b"], *rows])
    (tmp_path / "t.csv").write_bytes(content.getvalue().encode())
    assert rows_by_split(open_table(tmp_path / "t.csv"), split_bytes, block_bytes) == list(map(list, rows))


@pytest.mark.parametrize("cell", ['5" nail', "x,1\ny,2\nz", "ends in a break\n", '\n"starts" with one'])
def test_awkward_cells_survive_every_split(cell, save):
    stored = cell if cell[0] == "5" else '"' + cell.replace('"', '""') + '"'
    table = open_table(save("t.csv", "name,size\n" + f"{stored},1\nplain,2\n" * 3))
    for split_bytes in range(4, 40, 3):
        assert rows_by_split(table, split_bytes) == [[cell.strip(), 1], ["plain", 2]] * 3


def test_a_split_inside_a_huge_cell_is_an_error_and_not_a_misreading(save):
    table = open_table(save("t.csv", "a,b\n" + "x,1\n" * 9 + '"' + f"{'y' * 999},2\n" * 3000 + '",3\n'))
    assert len(rows_by_split(table, table.size)) == 10
    with pytest.raises(InputError, match="quote"):
        rows_by_split(table, 1 << 20)


def test_a_stray_word_far_down_is_reported_with_its_row_from_any_split(save):
    table = open_table(save("t.csv", "x,y\n" + "1.2345678,a\n" * 100_000 + "oops,b\n"))
    with pytest.raises(InputError, match="row 100001: column 'x' holds 'oops'"):
        list(table.read(table.splits(1 << 18)[-1]))


@pytest.mark.parametrize("split_bytes", [50, 700, 10**6])
def test_parquet_row_groups_are_shared_out(split_bytes, tmp_path):
    pyarrow.parquet.write_table(pa.table({"x": range(100)}), tmp_path / "t.parquet", row_group_size=7)
    assert rows_by_split(open_table(tmp_path / "t.parquet"), split_bytes) == [[row] for row in range(100)]


def test_a_folder_a_glob_and_a_list_are_one_table(save, tmp_path):
    first, second = save("d/1.csv", "x,y\n1,\n"), save("d/sub/2.csv", "y;x\nb;2,5\n")
    save("d/_SUCCESS", "done"), save("d/.hidden/3.csv", "z\n1\n"), save("d/empty.csv", "")
    for source in (tmp_path / "d", f"{tmp_path}/d/**/*.csv", f"{first}\n{second}", f"file://{tmp_path}/d"):
        assert rows_by_split(open_table(source), 4) == [[1, None], [2.5, "b"]]
    assert list_files(f"{second}\n{first}") == [str(second), str(first)]


def test_a_url_is_read_like_a_path():
    files = fsspec.filesystem("memory")
    files.pipe({"/splits/a.csv": b"x\n1\n", "/splits/b.csv": b"x\n2\n"})
    try:
        assert read_table("memory://splits")["x"].tolist() == [1, 2]
    finally:
        files.rm("/splits", recursive=True)


def test_sources_that_are_no_table_are_refused(save, tmp_path):
    save("d/1.csv", "x,y\n1,2\n"), save("d/2.csv", "x,z\n1,2\n")
    with pytest.raises(InputError, match="only one has column 'y'"):
        open_table(tmp_path / "d")
    with pytest.raises(InputError, match="matches no file"):
        open_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=r"target='Y' is not a column .* Did you mean 'y'"):
        open_table(tmp_path / "d/1.csv").typed({"Y": "label"}, "target")


def test_the_fingerprint_follows_content_and_the_stamp_follows_time(save):
    path = save("t.csv", "x\n1\n")
    content, time = fingerprint(path), stamp(path)
    os.utime(path, (1, 1))
    assert fingerprint(path) == content and stamp(path) != time
    save("t.csv", "x\n2\n")
    os.utime(path, (1, 1))
    assert fingerprint(path) != content


def test_a_file_that_grows_after_it_was_opened_is_noticed(save):
    table = open_table(save("t.csv", "x\n1\n"))
    save("t.csv", "x\n1\n2\n")
    with pytest.raises(InputError, match="changed"):
        list(table.batches())


@pytest.mark.parametrize("lines_before", [0, 5000])
def test_an_endless_line_is_refused(lines_before, save, monkeypatch):
    monkeypatch.setattr(text, "HEAD_BYTES", 100)
    monkeypatch.setattr(text, "MAX_LINE_BYTES", 10_000)
    with pytest.raises(InputError, match="longer than the limit"):
        rows_by_split(open_table(save("t.csv", "x\n" * lines_before + "y" * 100_000)), 10**6, 1000)


def test_a_task_reads_and_writes_without_pandas(save, tmp_path):
    script = (
        "import sys; from patternmill.tables import reader, writer;"
        "writer.write_batches(sys.argv[2], reader.open_table(sys.argv[1]).batches());"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, save("t.csv", "x,y\n1, a\n?,=b\n"), tmp_path / "o.csv"], check=True)
