"""The `mine` command."""

from typing import Annotated

import typer
from msgspec import structs

from patternmill.errors import InputError
from patternmill_cli import terminal
from patternmill_cli.flags import AsJson, with_flags
from patternmill_cli.pipelines import check_places, completed
from patternmill_jobs.pampa.pipelines import MINING, MineRequest


@with_flags(MineRequest, without=("output_format", "report"))
def mine(
    request: MineRequest,
    out: Annotated[str | None, typer.Option(help="Write the itemsets: .parquet, .csv, .tsv, .jsonl or .gmt.")] = None,
    report: Annotated[str | None, typer.Option(help="Write the report, as one HTML file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the closed itemsets of a matrix or of baskets (PaMPa-HD)."""
    from patternmill import storage

    if out and out.lower().endswith(".html") and not report:
        out, report = None, out
    places = {name: place for name, place in (("itemsets", out), ("report", report)) if place}
    if request.count_only and places:
        raise InputError("count_only keeps no itemsets, so there is nothing for out or report. Pass one or the other.")
    request = structs.replace(request, output_format=_checked_suffix(request, out, report), report=bool(report))
    check_places({name: url for name, url in (("out", out), ("report", report)) if url}, *request.sources())
    with completed(MINING, request) as run:
        result = run.result
        for name, place in places.items():
            storage.copy(result["files"][name], place)
    lines = [*result["summary"], *(f"Wrote {place}" for place in places.values())]
    terminal.show(lines, {**result["metrics"], "digest": result["digest"], "files": places}, as_json)


def _checked_suffix(request: MineRequest, out: str | None, report: str | None) -> str | None:
    """Refuse a place that cannot be written, before the work is done."""
    from patternmill.closed.findings.export import check_output
    from patternmill.tables.sources import suffixes

    if report and not report.lower().endswith(".html"):
        raise InputError(f"report={report!r} does not end in .html. Pass a name such as report.html.")
    if out is None:
        return None
    check_output(out)
    return "".join(suffixes(out)).removeprefix(".")
