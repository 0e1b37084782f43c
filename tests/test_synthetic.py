import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from patternmill import InputError, read_table
from patternmill.synthetic import tall_frame, wide_matrix, write_tall, write_wide
from patternmill_cli.main import app


def test_a_tall_table_depends_on_its_seed_and_not_on_its_length():
    longer = tall_frame(12_000, features=200)
    assert longer.shape == (12_000, 201) and not longer.duplicated().any()
    assert longer.head(6000).equals(tall_frame(6000, features=200))
    assert not longer.head(10).equals(tall_frame(10, features=200, seed=1))


def test_the_task_is_the_same_for_all_seeds_and_needs_interactions():
    train, test = (tall_frame(20_000, features=8, seed=seed) for seed in (0, 1))

    def accuracy(features):
        return LogisticRegression().fit(features(train), train["class"]).score(features(test), test["class"])

    plain = accuracy(lambda frame: frame.drop(columns="class"))
    crossed = accuracy(lambda frame: frame.drop(columns="class").assign(both=frame.x2 * np.log(frame.x5)))
    assert 0.65 < plain < crossed - 0.01
    assert train.x1.corr(train.x2) > 0.4


def test_the_command_writes_the_tall_table(tmp_path):
    CliRunner().invoke(app, ["generate", "tall", "--rows", "50", "--out", f"{tmp_path}/t.csv"], catch_exceptions=False)
    assert read_table(tmp_path / "t.csv").values.tolist() == tall_frame(50).values.tolist()


@pytest.mark.parametrize("name", ["w.dat", "w.dat.gz", "w.parquet"])
def test_the_command_writes_the_wide_matrix(name, tmp_path):
    arguments = ["generate", "wide", "--items", "2000", "--density", "0.3", "--out", f"{tmp_path}/{name}"]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    matrix = wide_matrix(30, 2000, 0.3)
    assert read_table(tmp_path / name)["items"].tolist() == [list(map(str, np.flatnonzero(row))) for row in matrix]
    assert matrix.mean() == pytest.approx(0.3, abs=0.01)


def test_impossible_sizes_leave_no_file(tmp_path):
    with pytest.raises(InputError, match="rows=0"):
        write_tall(tmp_path / "t.csv", 0)
    with pytest.raises(InputError, match="density=50"):
        write_wide(tmp_path / "w.dat", density=50)
    assert not list(tmp_path.iterdir())
