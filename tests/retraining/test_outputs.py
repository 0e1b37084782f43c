import pytest

from patternmill.errors import InputError
from patternmill.retraining.outputs import deliver
from patternmill_jobs.retraining.requests import BatchRequest


def test_only_a_file_as_it_was_delivered_is_replaced(tmp_path):
    source, out = tmp_path / "predictions.csv", tmp_path / "new" / "scores.csv"
    for content in "first", "second":
        source.write_text(content)
        deliver(str(source), str(out))
        assert out.read_text() == content
    out.write_text("with my remarks")
    (copy := tmp_path / "copy.csv").write_text("second")
    (folder := tmp_path / "folder.csv").mkdir()
    (link := tmp_path / "link.csv").symlink_to(tmp_path / "nowhere")
    for place in out, copy, folder, link, f"file://{out}":
        with pytest.raises(InputError, match="not as patternmill wrote it"):
            deliver(str(source), str(place))
    assert out.read_text() == "with my remarks"
    with pytest.raises(InputError, match="neither local nor on HDFS"):
        deliver(str(source), "memory://scores.csv")


@pytest.mark.parametrize("out", ["dags/scores.py", "models/churn.toml", "scores.csv/", "scores"])
def test_out_is_a_table_file(out):
    with pytest.raises(InputError, match="names no known format"):
        BatchRequest.parse({"name": "churn", "data": "rows.csv", "out": out})
