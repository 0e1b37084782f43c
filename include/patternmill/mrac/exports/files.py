"""Writing a model in the form that a file's suffix names."""

from collections.abc import Sequence

from patternmill import storage
from patternmill.errors import InputError
from patternmill.mrac.exports.sql import scorer_sql
from patternmill.mrac.exports.table import rule_table
from patternmill.mrac.model import Model
from patternmill.tables.sources import suffixes
from patternmill.tables.writer import write_batches


def export(model: Model, url: storage.Location, table: str = "data", keep: Sequence[str] = ()) -> None:
    """`table` and `keep` are those of `scorer_sql`."""
    suffix, compression = suffixes(url)
    if suffix in (".csv", ".tsv", ".jsonl", ".parquet"):
        write_batches(url, [rule_table(model)])
    elif suffix == ".sql" and not compression:
        storage.write_bytes(url, scorer_sql(model, table, keep).encode())
    elif suffix == ".html" and not compression:
        from patternmill.reports.model import write_model_report  # loads matplotlib

        write_model_report(url, model)
    else:
        raise InputError(f"out={str(url)!r} names no known format. End it in .csv, .parquet, .sql or .html.")
