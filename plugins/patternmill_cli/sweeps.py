"""`patternmill sweeps report|export`"""

from typing import Annotated

import typer

from patternmill.errors import InputError
from patternmill_cli import terminal
from patternmill_cli.flags import AsJson

sweeps = typer.Typer(help="Show what speedup_sweep has measured.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str | None, typer.Option(help="One sweep's name. Default: all sweeps.")]


@sweeps.command()
def report(
    out: Annotated[str, typer.Option(help="The .html file to write.")],
    name: Name = None,
    date: Annotated[str | None, typer.Option(help="The date to show, as YYYY-MM-DD. Default: the last.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the papers' tables and figures for your sweeps, and their trend over dates."""
    if not out.lower().endswith((".html", ".htm")):
        raise InputError(f"out={out!r} is not the name of a page. End it in .html, or use `sweeps export`.")
    from patternmill.experiments import history
    from patternmill.reports.sweep import write_report

    cells = history.cells(name)
    write_report(out, cells, date)
    terminal.show([f"Wrote the report of {len(cells):,} cells to {out}"], {"out": out, "cells": len(cells)}, as_json)


@sweeps.command()
def export(
    out: Annotated[str, typer.Option(help="The file to write: .csv, .tsv, .jsonl or .parquet.")],
    name: Name = None,
    as_json: AsJson = False,
) -> None:
    """Write a row for each cell, with its workers, seconds, speedup, utilization and counters."""
    from patternmill.experiments import history
    from patternmill.reports.sweep import write_export

    cells = history.cells(name)
    write_export(out, cells)
    terminal.show([f"Wrote {len(cells):,} cells to {out}"], {"out": out, "cells": len(cells)}, as_json)
