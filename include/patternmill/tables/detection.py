"""Telling a file's format from its suffix and, where that says too little, from its first lines."""

import re

from patternmill.tables.formats.delimited import DELIMITERS, is_spaced_table, regularity
from patternmill.tables.sources import suffixes

_BY_SUFFIX = {
    "csv": ".csv .tsv .tab .psv",
    "parquet": ".parquet .parq .pq",
    "excel": ".xlsx .xlsm .xlsb .xls .ods",
    "arff": ".arff",
    "libsvm": ".libsvm .svm .svmlight",
    "baskets": ".basket .baskets",
    "tidlists": ".tidlists",
}


def format_by_suffix(url: str) -> str | None:
    return next((name for name, endings in _BY_SUFFIX.items() if suffixes(url)[0] in endings.split()), None)


def format_by_content(head: str) -> str:
    lines = [line for line in map(str.strip, re.split("[\r\n]", head.lstrip("\ufeff"), maxsplit=200)[:200]) if line]
    if re.search(r"(?im)^\W*@(relation|attribute)\s", head):
        return "keel"
    records = [line for line in lines if not line.startswith("#")]
    if ":" in head and all(re.fullmatch(r"[^\s:]+(\s+(\d+|qid):[-+.\w]+)*+\s*(#.*)?", line) for line in records):
        return "libsvm"
    if all(re.fullmatch(r"[^,]+,[\d ]*", line) for line in lines) and any(
        re.search(r"\d \d+$", line) for line in lines
    ):
        return "tidlists"
    is_regular = max(regularity(lines, delimiter) for delimiter in DELIMITERS) >= 0.75
    return "csv" if is_regular or is_spaced_table(lines) else "baskets"
