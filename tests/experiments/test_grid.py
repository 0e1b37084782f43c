"""From what a user types to the cells, and to the files that they read."""

import gzip

import pytest

from patternmill import read_table
from patternmill.errors import InputError
from patternmill.experiments import inputs
from patternmill.synthetic import write_tall
from patternmill_jobs.sweeps.grid import grid
from patternmill_jobs.sweeps.request import READY_MADE, SweepRequest

MRAC = {"algorithm": "mrac", "data": "a,b/{date}.csv", "target": "class"}


def cells(**values):
    return grid(SweepRequest.parse(values), "2026-01-31")


@pytest.mark.parametrize("typed", [[1, 2], ["1", "2", ""], "1\n2\n", "1, 2", "1 2", [1, 2, 1]])
def test_a_list_may_be_typed_in_many_ways(typed):
    found = cells(**MRAC, workers=typed, repeats=2, min_support=0.05)
    assert [(cell.repeat, cell.axes["workers"]) for cell in found] == [(1, 1), (1, 2), (2, 1), (2, 2)]
    request = found[1].request(found[1].source)
    assert (request.data, request.workers, request.min_support) == ("a,b/2026-01-31.csv", 2, 0.05)


def test_settings_reach_the_pipeline():
    request = cells(**MRAC, settings="ignore=a, b\nprune=false\nmax_length=2")[0].request("x.csv")
    assert (request.ignore, request.prune, request.max_length, request.holdout) == (("a", "b"), False, 2, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"worker": [1]}, "Did you mean workers"),
        ({"workers": [0]}, "workers=0"),
        ({"workers": "one"}, "workers=.*one"),
        ({"fraction": [25]}, "fraction=25"),
        ({"repeats": 0}, "repeats=0"),
        ({"repeats": 10**9}, "the limit is 1,000"),
        ({"min_count": [3]}, "'min_count' is not a parameter"),
        ({"min_support": [0.1, 5]}, "min_support=5"),
        ({"settings": ["workers=3"]}, "settings='workers=3'"),
        ({"name": "../x"}, "name='../x'"),
        ({"name": "it's"}, "will not do"),
        ({"target": None}, "target is missing"),
        ({"algorithm": None}, "algorithm is missing"),
        ({"sweep": "nothing"}, "one of mrac_size"),
    ],
)
def test_a_bad_sweep_is_refused_in_one_line(change, message):
    with pytest.raises(InputError, match=message) as raised:
        cells(**MRAC | change)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name", sorted(path.stem for path in READY_MADE.glob("*.toml")))
def test_ready_made_sweeps_make_a_grid(name):
    small = name.endswith("_small")
    found = cells(sweep=name) if small else cells(sweep=name, data="mine.csv")
    assert len({str(cell) for cell in found}) == len(found) > 1 and found[0].sweep == name
    assert all(cell.axes["workers"] <= 2 for cell in found) if small else (READY_MADE / f"{name}_small.toml").exists()


def test_the_form_overrides_a_file(tmp_path):
    (tmp_path / "mine.toml").write_text('algorithm = "mrac"\ndata = "x.csv"\ntarget = "y"\nworkers = [4]\nrepeats = 9')
    (cell,) = cells(sweep=str(tmp_path / "mine.toml"), repeats=1, workers=[])
    assert (cell.sweep, cell.axes["workers"]) == ("mine", 4)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet"])
def test_fractions_are_nested_samples_in_the_same_format(tmp_path, suffix):
    write_tall(data := str(tmp_path / f"rows.{suffix}"), 4000, 3)
    files = [inputs.prepared(data, fraction) for fraction in (0.1, 0.5, 1)]
    small, half, whole = (set(read_table(file).itertuples(index=False)) for file in files)
    assert small < half < whole and 330 < len(small) < 470 and 1880 < len(half) < 2120
    assert files[2] == data and len(list(inputs.folder().glob(f"*/*.{suffix}"))) == 2


def test_a_fraction_keeps_quoted_lines_together_and_follows_its_source(tmp_path):
    data = tmp_path / "notes.csv.gz"
    for word in ("two", "other"):
        data.write_bytes(gzip.compress(("n,note\n" + "".join(f'{n},"{word}\nlines"\n' for n in range(200))).encode()))
        sample = read_table(inputs.prepared(str(data), 0.5))
        assert set(sample["note"]) == {f"{word}\nlines"} and 70 < len(sample) < 130
