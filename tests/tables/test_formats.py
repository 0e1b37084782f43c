"""The formats other than CSV, against outside readers where there is one, and under damage."""

import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from patternmill import InputError, read_table
from patternmill.tables.reader import open_table

ARFF = r"""% A comment
@RELATION weather
@attribute 'sky cover' {sunny, 'over, cast', "it's"}
@ATTRIBUTE level{1,2,03}
@attribute	heat	REAL
@attribute note string

@data
sunny, 03, 1.5, 'a \'b\' 100%' % why not
% Another
'over, cast',1,?,plain
{0 "it's", 2 -4, 3 x}
{}
"""
KEEL = "@relation r\n@attribute a integer[1,9]\n@attribute b {0, 1}\n@inputs a\n@outputs b\n@data\n1, 0\n<null>, 1\n"
LIBSVM = "+1 1:0.5 3:2 # note\n-1 qid:4 2:-1e2\n+1\n"
CSV = 'Title\n\nx;y;z\n1,5;"a;\n""b""";true\n2;c;false\n'


def rows_of(path, **options):
    return [list(row.values()) for batch in open_table(path, **options).batches() for row in batch.to_pylist()]


def test_arff_dense_and_sparse(save):
    assert rows_of(save("t.arff", ARFF)) == [
        ["sunny", "03", 1.5, "a 'b' 100%"],
        ["over, cast", "1", None, "plain"],
        ["it's", "1", -4, "x"],
        ["sunny", "1", 0, None],
    ]


def test_keel_keeps_declared_categories_that_look_like_numbers(save):
    assert rows_of(save("t.dat", KEEL)) == [[1, "0"], [None, "1"]]


def test_libsvm_leaves_out_zeros_and_even_whole_features(save):
    path = save("t.txt", LIBSVM)
    assert rows_of(path) == [[0.5, 0, 2, "+1"], [0, -100, 0, "-1"], [0, 0, 0, "+1"]]
    assert read_table(path, columns=["f9", "f3"]).to_dict("list") == {"f9": [0, 0, 0], "f3": [2, 0, 0]}


@pytest.mark.parametrize(
    ("name", "content", "baskets"),
    [
        ("a.dat", "1 2  3 \r\n\r\n2\t4 4\r\n", [["1", "2", "3"], ["2", "4", "4"]]),
        (
            "a.txt",
            "whole milk, bread\neggs\nbread,tea,jam,\n",
            [["whole milk", "bread"], ["eggs"], ["bread", "tea", "jam"]],
        ),
        ("a.basket", '\ufeff"salt, fine",5" nail\nNA,"a ""b"""\n', [["salt, fine", '5" nail'], ["NA", 'a "b"']]),
        ("a.basket", "whole milk\tbread\neggs\n", [["whole milk", "bread"], ["eggs"]]),
    ],
)
def test_baskets(name, content, baskets, save):
    assert read_table(save(name, content))["items"].tolist() == baskets


def test_the_papers_transposed_lists(save):
    path = save("t.txt", "a,1 2 3\nb,2\nNA,\n")
    assert open_table(path).format == "tidlists"
    assert rows_of(path) == [["a", ["1", "2", "3"]], ["b", ["2"]], ["NA", []]]


def test_the_format_can_be_stated(save):
    assert rows_of(save("t.csv", "a,b\nc,d\n"), format="baskets") == [[["a", "b"]], [["c", "d"]]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.arff", ARFF.replace("note string", "bag relational"), "declares '@attribute bag relational'"),
        ("t.arff", ARFF.replace("@data", ""), "lacks"),
        ("t.arff", ARFF + "{4 1}\n", "row 5"),
        ("t.arff", ARFF + "sunny,1,2,x,{0.5}\n", "row 5"),
        ("t.libsvm", LIBSVM + "1 2:1 2:3\n", "row 4"),
        ("t.libsvm", LIBSVM + "1 2:x\n", "row 4: column 'f2'"),
        ("t.libsvm", "1 " + " ".join(f"{index}:1" for index in range(100_001)), "limit of 100,000"),
        ("t.tidlists", "a,1 2\nb 3\n", "row 2"),
    ],
    ids=range(8),
)
def test_faults_are_named(name, content, cause, save):
    with pytest.raises(InputError, match=cause):
        rows_of(save(name, content))


SEEDS = {
    "t.arff": ARFF,
    "t.dat": KEEL,
    "t.libsvm": LIBSVM,
    "t.csv": CSV,
    "t.basket": 'a,"b c"\nd\n',
    "t": "a,1 2\nb,3\n",
}
PIECES = [*(bytes([byte]) for byte in b"\0\t\n\r \"%',-.019:;?@\\e{|}\xff"), "²٣é".encode(), b"9" * 30, b"@data\n", b""]


def fuzz(name, seed, save):
    chance, content = random.Random(seed), bytearray(SEEDS[name].encode())
    for _ in range(chance.randint(1, 5)):
        at = chance.randrange(len(content) + 1)
        content[at : at + chance.choice([0, 0, 1, 6])] = chance.choice(PIECES)
    with suppress(InputError):
        table = open_table(save(name, bytes(content)))
        for split in table.splits(chance.choice([9, 999])):
            for batch in table.read(split):
                batch.validate(full=True)
                assert batch.schema.names == table.names


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(name, save):
    for seed in range(100):
        fuzz(name, seed, save)


@pytest.mark.parametrize("name", ["labor", "vote", "weather.numeric", "medical.sparse"])
def test_public_arff_files_equal_scikit_learns_reading(name, public_data):
    from sklearn.externals import _arff

    path = public_data / f"formats/{name}.arff"
    assert rows_of(path) == _arff.loads(path.read_text())["data"]


def test_public_libsvm_file_equals_scikit_learns_reading(public_data):
    from sklearn.datasets import load_svmlight_file

    features, labels = load_svmlight_file(public_data / "formats/heart_scale.libsvm")
    frame = read_table(public_data / "formats/heart_scale.libsvm")
    assert np.array_equal(frame.astype(float), np.column_stack([features.toarray(), labels]))


@pytest.mark.parametrize("name", ["australian", "cleveland", "ecoli", "german"])
def test_public_keel_files_equal_their_csv_copies(name, public_data):
    frame = read_table(public_data / f"formats/{name}.keel.dat").dropna()
    copy = pd.read_csv(public_data / f"keel/{name}.csv")
    assert sorted(frame.astype(dict(zip(frame, copy.dtypes, strict=True))).values.tolist()) == sorted(
        copy.values.tolist()
    )
