import pytest

from patternmill import hdfs, storage
from patternmill.synthetic import tall_frame
from tests.stack import patternmill

pytestmark = pytest.mark.hadoop


def test_training_from_local_files_and_scoring_a_glob_give_the_bytes_of_memory(tmp_path, folder):
    (parts := tmp_path / "parts").mkdir()
    for part in (1, 2):
        tall_frame(2_000, features=6, seed=part).to_csv(parts / f"{part}.csv", index=False)
        storage.copy(parts / f"{part}.csv", f"{folder}/day={part}/part.csv")
    for runner, data in (("memory", parts), ("hadoop", f"{folder}/day=*/part.csv")):
        model, out, where = f"{folder}/{runner}.json", f"{folder}/{runner}.csv", (f"--runner={runner}", "--workers=2")
        trained = patternmill("train", parts, "--target=class", "--model", model, *where)
        scored = patternmill("predict", data, "--model", model, "--out", out, "--reasons=1", *where)
    assert "Running on YARN" in trained.stderr and "Running on YARN" in scored.stderr
    assert storage.read_bytes(f"{folder}/hadoop.json") == storage.read_bytes(f"{folder}/memory.json")
    predictions = storage.read_bytes(f"{folder}/hadoop.csv")
    assert predictions == storage.read_bytes(f"{folder}/memory.csv") and predictions.count(b"\n") == 4_001
    files, runs = storage.locate(f"{hdfs.home()}/runs/mrac_score")
    assert not files.find(runs)
