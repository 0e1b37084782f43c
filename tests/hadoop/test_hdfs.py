import os
import subprocess

import pytest

from patternmill import cluster, hdfs, storage
from patternmill.arrival import look_at
from patternmill.errors import InputError, JobError
from patternmill.tables.sources import fingerprint, list_files
from tests.stack import free_port, wait_for

pytestmark = pytest.mark.hadoop


def test_a_file_is_replaced_whole_or_not_at_all(folder):
    url = f"{folder}/a b+%20?#&é.csv"
    storage.write_bytes(url, b"old")
    storage.write_bytes(url, b"new")
    with pytest.raises(ZeroDivisionError), storage.writing(url) as stream:
        stream.write(b"half")
        raise ZeroDivisionError
    files, path = storage.locate(url)
    assert files.ls(folder) == files.ls(path) == [path]
    assert storage.read_bytes(url) == b"new"


@pytest.mark.parametrize("size", [0, 70_000_000])
def test_a_file_reads_back_from_any_place(folder, size):
    content = os.urandom(size)
    with storage.writing(f"{folder}/file") as stream:
        for start in range(0, size, 1 << 22):
            stream.write(content[start : start + (1 << 22)])
    files, path = storage.locate(f"{folder}/file")
    with files.open(path) as stream:
        stream.seek(size // 3)
        assert stream.readline(10) + stream.read() == content[size // 3 :]


def test_folders_and_globs_list_their_data_files(folder):
    for name in ("day=1/part-0.csv", "day=1/_SUCCESS", "day=2/part-0.csv", "day=2/notes.txt"):
        storage.write_bytes(f"{folder}/{name}", name.encode())
    assert list_files(f"{folder}/day=1") == [f"{folder}/day=1/part-0.csv"]
    named = folder.replace("hdfs://", "hdfs://localhost:8020")
    assert list_files(f"{named}/day=*/*.csv") == [f"{named}/day={day}/part-0.csv" for day in (1, 2)]


def test_the_fingerprint_follows_the_content(folder):
    prints = []
    for content in (b"a,b\n1,2\n", b"a,b\n1,3\n", b"a,b\n1,2\n"):
        storage.write_bytes(f"{folder}/t.csv", content)
        prints.append(fingerprint(folder))
    assert prints[0] == prints[2] != prints[1]


def test_other_users_cannot_read_our_runs(folder, monkeypatch):
    storage.write_bytes(f"{folder}/t.csv", b"secret")
    monkeypatch.setenv("HADOOP_USER_NAME", "guest")
    for attempt in (lambda: list_files(folder), lambda: look_at(folder, needs_marker=False), hdfs.home):
        with pytest.raises(InputError, match="is closed to guest"):
            attempt()


def test_a_namenode_that_is_down_is_not_a_missing_file(folder, monkeypatch):
    storage.write_bytes(f"{folder}/file", b"here")
    down, (up,) = f"http://127.0.0.1:{free_port()}", cluster.namenodes()
    monkeypatch.setenv("PATTERNMILL_WEBHDFS", f"{down},{up}")
    assert storage.exists(f"{folder}/file")
    monkeypatch.setenv("PATTERNMILL_WEBHDFS", down)
    with pytest.raises(JobError, match="No active server answers"):
        storage.exists(f"{folder}/file")


def test_a_file_that_a_writer_holds_open_has_not_arrived(folder):
    url = f"{folder}/t.csv"
    with subprocess.Popen(["hadoop", "fs", "-put", "-d", "-", url], stdin=subprocess.PIPE) as writer:
        wait_for(lambda: storage.exists(url), "the writer")
        assert "is still being written" in look_at(url, needs_marker=False).unfinished
        writer.communicate(b"a,b\n1,2\n")
    assert look_at(url, needs_marker=False).unfinished is None
