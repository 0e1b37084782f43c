"""A table, saved as different programs and people save it, reads the same or is refused with the cause."""

import bz2
import gzip
import io
import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pytest

from patternmill import InputError, read_table
from patternmill.tables.reader import open_table

HEADER = ["age", "income", "city", "member", "class"]
ROWS = [
    [39, 1234.5, "Zürich", True, "yes"],
    [50, -83311.25, "Paris, TX", False, "no"],
    [38, None, 'the "Hub"', True, "yes"],
    [53, 0.125, None, False, "no"],
]
CLEAN = """age,income,city,member,class
39,1234.5,Zürich,true,yes
50,-83311.25,"Paris, TX",false,no
38,,"the ""Hub\""",true,yes
53,0.125,,false,no
"""
TABS = CLEAN.replace(",", "\t").replace("Paris\t", "Paris,")
SEMICOLONS = TABS.replace("\t", ";")


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def zipped(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return content.getvalue()


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


SAME = {
    "clean.csv": CLEAN,
    "tabs.tsv": TABS,
    "tabs.txt": TABS,
    "tabs-misnamed.csv": TABS,
    "part-00000": CLEAN,
    "UPPER.CSV": CLEAN,
    "pipes.csv": TABS.replace("\t", "|"),
    "semicolons.csv": SEMICOLONS,
    "decimal-commas.csv": SEMICOLONS.replace(".", ","),
    "decimal-commas.tsv": TABS.replace(".", ","),
    "thousands.csv": CLEAN.replace("1234.5", '"1,234.5"').replace("-83311.25", '"-83,311.25"'),
    "thousands-points.csv": SEMICOLONS.replace(".", ",").replace("83311", "83.311"),
    "thousands-spaces.csv": CLEAN.replace("83311", "83\N{NO-BREAK SPACE}311"),
    "minus-sign.csv": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "exponent.csv": CLEAN.replace("0.125", "+1.25E-01"),
    "hint.csv": "sep=;\r\n" + SEMICOLONS,
    "byte-order-mark.csv": CLEAN.encode("utf-8-sig"),
    "utf-16.txt": TABS.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-big-endian.csv": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows.csv": CLEAN.encode("cp1252"),
    "windows-title.csv": ("Übersicht März\r\n\r\n" + SEMICOLONS).encode("cp1252"),
    "decomposed.csv": CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "no-last-newline.csv": CLEAN.rstrip(),
    "ctrl-z.csv": CLEAN + "\x1a",
    "title.csv": "Members\n" + CLEAN,
    "title-with-comma.csv": "Members, 2024\nExported on Monday\n\n" + CLEAN,
    "title-padded.csv": "Members,,,,\n,,,,\n" + CLEAN,
    "comments.csv": "# made by a script, version 2\n" + CLEAN,
    "blank-lines.csv": "\n\n" + each_line(lambda line: line + "\n"),
    "empty-rows.csv": each_line(lambda line: line + "\n,,,,"),
    "spaces-only-row.csv": CLEAN + "   \n",
    "empty-last-columns.csv": each_line(lambda line: line + ",,"),
    "empty-first-column.csv": each_line(lambda line: "," + line),
    "rows-end-in-comma.csv": CLEAN.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "padded.csv": CLEAN.replace(",", " , ").replace("Paris ,  ", "Paris, "),
    "space-after-comma.csv": CLEAN.replace(",", ", ").replace("Paris,  ", "Paris, "),
    "capital-booleans.csv": CLEAN.replace("true", "TRUE").replace("false", "False"),
    **{f"missing-{at}.csv": CLEAN.replace(",,", f",{mark},") for at, mark in enumerate(["?", "NA", "<null>", " NaN"])},
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "utf-16.csv.gz": gzip.compress(CLEAN.encode("utf-16")),
    "a.csv.bz2": bz2.compress(CLEAN.encode()),
    "a.csv.xz": lzma.compress(CLEAN.encode()),
    "a.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "a.zip": zipped("a.csv", "__MACOSX/._a.csv"),
    "a.xlsx": workbook([HEADER, *ROWS]),
    "title.xlsx": workbook([["Members"], [], [None, *HEADER], *([None, *row] for row in ROWS)]),
    "with [brackets], $(spaces) and {{ 'quotes' }}.csv": CLEAN,
}
REFUSED = {
    "empty.csv": ("", "is empty"),
    "blank.csv": ("\n\n", "is empty"),
    "repeated.csv": (CLEAN.replace("city", "age"), "2 columns named 'age'"),
    "word.csv": (CLEAN.replace("50", "fifty"), "row 2: column 'age' holds 'fifty'"),
    "error.csv": (CLEAN.replace("38", "#DIV/0!"), "row 3: column 'age' holds '#DIV/0!'"),
    "units.csv": (CLEAN.replace("class\n", "class\nyears,EUR,,,\n"), "row 1: column 'age' holds 'years'"),
    "currency.csv": (CLEAN.replace("1234", "$1234").replace("0.125", "$0.125"), "row 1: column 'income'"),
    "brackets.csv": (CLEAN.replace("-83311.25", "(83311.25)"), "row 2: column 'income'"),
    "infinity.csv": (CLEAN.replace("0.125", "-Inf"), "row 4: column 'income' .* not finite"),
    "long-integer.csv": (CLEAN.replace("53", str(2**53 + 1)), "row 4: column 'age' holds '9007199254740993'"),
    "ambiguous.tsv": ("a\tb\n1,234\tx\n2,500\ty\n", "row 1: column 'a' .* decimals or thousands"),
    "short-row.csv": (CLEAN.replace(",false,no\n38", "\n38"), "row 2: .* has 3 fields"),
    "long-row.csv": (CLEAN.replace('"Paris, TX"', "Paris, TX"), "row 2: .* has 6 fields"),
    "open-quote.csv": (CLEAN + '1,2,x,true,"yes\n2,3,y,true,no\n', "row 5: a quote"),
    "totals.csv": ("name,size\na,1\nb,2\nTotal,3\n", "row 3: .* row of totals"),
    "error.xlsx": (workbook([HEADER, *ROWS, ["#DIV/0!", *ROWS[0][1:]]]), "row 5: column 'age' holds '#DIV/0!'"),
    "totals.xlsx": (workbook([["name", "size"], ["a", 1], ["b", 2], ["Total", 3]]), "row of totals"),
    "too-wide.csv": ("x," * 250_000 + "x", "limit is 250,000"),
    "binary.csv": (bytes(range(256)), "not text"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
    "plain.csv.gz": (CLEAN, "cannot be read"),
    "two.zip": (zipped("a.csv", "b.csv"), "2 files"),
    "text.parquet": (CLEAN, "cannot be read"),
    "text.xlsx": (CLEAN, "cannot be read"),
    "late-accent.csv": (b"a,b\n" + b"1,x\n" * 200_000 + b"2,\xe9\n", "Save it as UTF-8"),
}


@pytest.fixture
def rows_of(save):
    def read(content, name="table.csv", **kinds):
        table = open_table(save(name, content)).typed(kinds)
        return [table.names, *(list(row.values()) for batch in table.batches() for row in batch.to_pylist())]

    return read


@pytest.mark.parametrize("name", SAME)
def test_a_form_gives_the_clean_files_result(name, rows_of):
    assert rows_of(SAME[name], name) == [HEADER, *ROWS]


@pytest.mark.parametrize("name", REFUSED)
def test_a_faulty_or_ambiguous_form_is_refused_in_one_line(name, rows_of):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause) as refusal:
        rows_of(content, name)
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("header", "delimiter"), [("S1,S2", "\t"), (",S1,S2", ","), ('"","S1","S2"', ";"), ('"S1","S2"', " ")]
)
def test_row_names_from_r_and_pandas_become_the_index(header, delimiter, save):
    frame = read_table(save("genes.txt", f"{header}\nTP53,0.5,1\nNA,1.5,2\n007,2.5,3\n".replace(",", delimiter)))
    assert frame.to_dict() == {"S1": {"TP53": 0.5, "NA": 1.5, "007": 2.5}, "S2": {"TP53": 1, "NA": 2, "007": 3}}


@pytest.mark.parametrize(("top", "first"), [("outcome\n", "row_names"), ("Phenotypes\nsample,outcome\n", "sample")])
def test_a_lone_name_above_two_columns_is_told_from_a_title(top, first, rows_of):
    assert rows_of(top + "S1,case\nS2,control\nS3,case\n")[:2] == [[first, "outcome"], ["S1", "case"]]


def test_a_first_row_of_data_is_not_taken_for_a_header(rows_of):
    rows = rows_of("5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,2.5,virginica\n")
    assert rows[:2] == [["column1", "column2", "column3"], [5.1, 3.5, "setosa"]]


@pytest.mark.parametrize("header", ["0,1,2", "400.5,401.5,402.5", "gene,1043,877"])
def test_numbers_can_be_column_names(header, rows_of):
    assert rows_of(f"{header}\n7,8,9\n1,1,1\n")[0] == header.split(",")


def test_short_utf8_is_not_mistaken_for_a_windows_encoding(rows_of):
    assert rows_of("sample,outcome\nS1,粳蠢柑盾\nS2,case\n")[1] == ["S1", "粳蠢柑盾"]


def test_labels_come_back_as_typed(rows_of):
    labels = ["01", "1.0", "1", "NA", "None", "null", "true"]
    rows = rows_of("x,y\n" + "".join(f"1,{label}\n" for label in [*labels, "", "?"]), y="label")
    assert [label for _, label in rows[1:]] == [*labels, None, None]


@pytest.mark.parametrize("cells", [["01", "02", "10"], ["2", "3", "4", "5more"] * 3, ["10%", "20%"], ["None", "Some"]])
def test_codes_stay_text(cells, rows_of):
    assert rows_of("code\n" + "\n".join(cells))[1:] == [[cell] for cell in cells]


def test_a_column_that_starts_empty_is_typed_from_further_down(rows_of):
    assert rows_of("x,note\n" + "1234567890.123456,\n" * 70_000 + "2,late\n")[-1] == [2, "late"]


def test_a_faulty_column_does_no_harm_as_text_or_when_left_out(save):
    path = save("ids.csv", f"id,x\n{2**53 + 1},1\n{2**53},2\n")
    assert read_table(path, kinds={"id": "text"})["id"].tolist() == [str(2**53 + 1), str(2**53)]
    assert read_table(path, columns=["x"]).to_dict("list") == {"x": [1, 2]}
