"""`patternmill mine`, from files as people have them to findings."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from patternmill import InputError, read_table
from patternmill.closed.findings.export import read_itemsets
from patternmill.closed.options import Options
from patternmill.closed.source import Source
from patternmill.tables.reader import open_table
from patternmill_cli.main import app
from tests.stack import patternmill


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mine(*arguments):
    return CliRunner().invoke(app, ["mine", *map(str, arguments)], catch_exceptions=False).stdout


def itemsets(name, content, *arguments):
    Path(name).write_text(content)
    mine(name, "--out", "out.parquet", *arguments)
    return read_itemsets("out.parquet")


def leading_pattern(report):
    """The names of the first pattern's items and rows, as the report gives them."""
    page = Path(report).read_text()
    return [
        re.search(f"<b>{name}:</b> (.*?)</p>", page)[1].replace("&gt;", ">").split("; ") for name in ("Items", "Rows")
    ]


def test_one_command_reports_on_the_breast_data_with_gene_and_sample_names(public_data):
    data, sheet = public_data / "wide/breast_expression.tsv.gz", public_data / "wide/breast_phenotype.tsv"
    printed = mine(data, "--transpose", "--labels", sheet, "--min-count", 16, "--report", "r.html", "--json")
    assert json.loads(printed)["itemsets"] == 130_051
    items, samples = leading_pattern("r.html")
    values = read_table(data).set_index("gene").loc[[item.split()[0] for item in items]]
    above = values.gt([float(item.split(" > ")[1]) for item in items], axis=0).all()
    assert len(items) > 20 and above.index[above].tolist() == samples
    assert "non-relapse: 51, relapse: 46" in Path("r.html").read_text()


@pytest.fixture
def planted():
    """15 of 600 genes are high in 16 of the 24 cases, among 60 samples. The sheet is in another order."""
    chance = np.random.default_rng(0)
    matrix = pd.DataFrame(chance.normal(size=(600, 60)), columns=[f"S{at}" for at in range(60)]).rename(
        index="G{}".format
    )
    genes, samples = matrix.index[::40], matrix.columns[:32:2]
    matrix.loc[genes, samples] += 6
    matrix.to_csv("matrix.tsv", sep="\t")
    outcome = pd.Series(["case" if at % 2 == 0 and at < 48 else "control" for at in range(60)], matrix.columns)
    outcome.sample(frac=1, random_state=0).rename("outcome").to_csv("sheet.csv")
    return genes.tolist(), samples.tolist(), outcome


PLANTED = ["matrix.tsv", "--transpose", "--bins", 3, "--min-count", 11, "--json"]


@pytest.mark.parametrize("labels", [[], ["--labels", "sheet.csv"]])
def test_a_planted_block_comes_out_first(planted, labels):
    genes, samples, _ = planted
    result = json.loads(mine(*PLANTED, *labels, "--report", "r.html"))
    items, rows = leading_pattern("r.html")
    assert result["itemsets"] > 5000 and (not labels or result["significant"] > 0)
    assert ([item.split()[0] for item in items], rows) == (genes, samples)


@pytest.mark.parametrize("seed", range(3))
def test_with_shuffled_labels_nothing_is_significant(planted, seed):
    outcome = planted[2]
    outcome.sample(frac=1, random_state=seed).set_axis(outcome.index).rename("outcome").to_csv("sheet.csv")
    result = json.loads(mine(*PLANTED, "--labels", "sheet.csv", "--out", "out.parquet"))
    p_values = read_itemsets("out.parquet")["p_value"]
    assert result["significant"] == 0 and (p_values < 0.05).sum() > 50


FORMS = {
    "baskets.dat": ("a b b\na b c\na c\n", [], [0, 1, 2]),
    "baskets.csv": ("a,b\na,b,c\na,c\n", ["--format", "baskets"], [0, 1, 2]),
    "lists.txt": ("a,1 2 3\nb,2 1\nc,2 3 3\n", [], ["1", "2", "3"]),
    "one-hot.csv": ("a,b,c\n1,1,0\n1,1,1\n1,0,1\n", [], [0, 1, 2]),
    "booleans.csv": ("a,b,c\nTRUE,TRUE,\nTRUE,TRUE,TRUE\nTRUE,FALSE,TRUE\n", [], [0, 1, 2]),
    "named.csv": ("id,a,b,c\nx,1,1,0\ny,1,1,1\nz,1,0,1\n", [], ["x", "y", "z"]),
    "numbered.csv": ("a,b,c,id\n1,1,0,07\n1,1,1,8\n1,0,1,NA\n", ["--names", "id"], ["07", "8", "NA"]),
    "from-r.txt": ('"a" "b" "c"\n"x" 1 1 0\n"y" 1 1 1\n"z" 1 0 1\n', [], ["x", "y", "z"]),
    "turned.csv": (
        "gene;note;x;y;z\na;p;1;1;1\nb;q;1;1;0\nc;r;NA;1;1\n",
        ["--transpose", "--ignore", "note"],
        [*"xyz"],
    ),
    "sparse.arff": (
        "@relation r\n"
        + "".join(f"@attribute {name} numeric\n" for name in "abc")
        + "@data\n{0 1,1 1}\n1,1,1\n{0 1,2 1}\n",
        [],
        [0, 1, 2],
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_the_same_transactions_gives_the_same_itemsets(name):
    content, arguments, (x, y, z) = FORMS[name]
    found = itemsets(name, content, "--min-count", 2, *arguments)
    expected = [(("a",), 3, (x, y, z)), (("a", "b"), 2, (x, y)), (("a", "c"), 2, (y, z))]
    assert list(zip(found["items"], found["count"], found["rows"], strict=True)) == expected


TABLE = "size,colour,kind\n1,red,01\n2,red,01\n8,?,NA\n9,blue,NA\n7,blue,\n3,red,01\n"


def test_a_column_of_labels_is_tested_and_not_mined():
    found = itemsets("t.csv", TABLE, "--min-count", 3, "--bins", 2, "--labels", "kind", "--no-rows")
    assert found[["items", "label", "label_count"]].values.tolist() == [
        [("size <= 5", "colour=red"), "01", 3],
        [("size > 5",), "NA", 2],
    ]
    assert found["p_value"].tolist() == pytest.approx([0.1, 0.1]) and "rows" not in found


def test_the_threshold_is_exact_and_no_length_is_too_long():
    basket = " ".join(f"item{chr(97 + at)}" for at in range(15))
    found = itemsets("t.basket", f"all {basket}\n" * 7 + "all\n" * 18, "--min-support", 0.28)
    assert [(len(items), count) for items, count in zip(found["items"], found["count"], strict=True)] == [
        (1, 25),
        (16, 7),
    ]


@pytest.mark.parametrize("transposed", [False, True])
def test_heatmaps_get_the_numbers_behind_the_bins(transposed):
    Path("t.csv").write_text("gene,x,y\na,1,5\nb,7,NA\n" if transposed else "a,b\n1,7\n5,NA\n")
    source = Source.of(open_table("t.csv"), Options(min_count=1, bins=2), transposed, None, None, 1)
    (split,) = source.table.splits()
    pieces = [] if transposed else [piece for _, piece in source.pieces(split)]
    data, _ = source.assemble(list(source.features(split)) if transposed else [source.join(pieces)])
    items = np.arange(len(data.catalog.supports))
    expected = [{"a": [1, 5], "b": [7, np.nan]}[name] for name in data.catalog.feature_names(items)]
    assert len(items) >= 2 and np.array_equal(source.values(data.catalog, items), expected, equal_nan=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv --min-count 2", "matches no file"),
        ("t.csv", "No threshold"),
        ("t.csv --min-count 7", "more than the data's 6 rows"),
        ("t.csv --min-support 5", "not a fraction"),
        ("t.csv --min-count 2 --ignore Size", "Did you mean 'size'"),
        ("t.csv --min-count 2 --labels sort", "neither a file nor a column"),
        ("t.csv --min-count 2 --out o.xlsx", "no known format"),
        ("t.csv --min-count 2 --out ./t.csv", "also an input"),
        (". --min-count 2 --out t.csv", "also an input"),
        ("t.csv --min-count 2 --count-only --out o.csv", "count_only"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(arguments, cause):
    Path("t.csv").write_text(TABLE)
    with pytest.raises(InputError, match=cause):
        mine(*arguments.split())
    assert {path.name for path in Path().iterdir()} <= {"t.csv", "home"} and Path("t.csv").read_text() == TABLE


def test_a_refusal_is_one_line_and_status_2():
    Path("t.csv").write_text(TABLE.replace("9", "nine"))
    ended = patternmill("mine", "t.csv", "--min-count", 2, "--out", "o.csv", status=2)
    assert re.fullmatch(r"Error: .*row 4: column 'size' holds 'nine'.*\n", ended.stderr) and not Path("o.csv").exists()
