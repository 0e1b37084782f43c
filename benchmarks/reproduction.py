"""The timing tables of docs/reproduction.md: each small ready-made sweep, measured as `speedup_sweep` measures it.

    python -m benchmarks.reproduction [--repeats N] [--report FILE] [SWEEP ...]

It calls the DAG's steps directly, in a home of its own, to save Airflow's few seconds a cell. If PATTERNMILL_TEST_DATA
is set, Figs. 6 and 9 use the real breast cancer data in place of their generated stand-in.
"""

import argparse
import os
import tempfile
import time

from benchmarks.harness import print_table, public_data
from patternmill.experiments import history, speedup
from patternmill.reports.page import format_value
from patternmill.reports.sweep import rows, sections, write_report
from patternmill_jobs.sweeps.grid import grid
from patternmill_jobs.sweeps.request import READY_MADE, SweepRequest
from patternmill_jobs.sweeps.sweep import measure
from patternmill_jobs.sweeps.turn import turn

ON_BREAST = {"pampa_breast_small": {"min_count": [9, 7, 5, 3]}, "pampa_expansions_small": {}}


def real_data(name: str) -> dict[str, object]:
    if name not in ON_BREAST or "PATTERNMILL_TEST_DATA" not in os.environ:
        return {}
    data = str(public_data() / "wide" / "breast_expression.tsv.gz")
    settings = SweepRequest.parse({"sweep": name.removesuffix("_small"), "data": data}).settings
    return {"data": data, "settings": settings, **ON_BREAST[name]}


def reproduce(name: str, repeats: int) -> None:
    request = SweepRequest.parse({"sweep": name, "repeats": repeats, **real_data(name)})
    for cell in grid(request, time.strftime("%Y-%m-%d")):
        with turn() as lock:
            outcome, _ = measure(cell, lock, {})
        if outcome.status != "finished":
            raise SystemExit(f"{name} {cell}: {outcome.status}. {outcome.error}")
    for section in sections(speedup.points(history.cells(name))):
        if section.title != "Stages" or name == "mrac_speedup_small":
            title = f"{name} on {request.data[0].rpartition('/')[2]}: {section.title}"
            print_table(title, list(section.table), [map(format_value, row) for row in rows(section.table)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="*", default=sorted(path.stem for path in READY_MADE.glob("*_small.toml")))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--report", help="also write the HTML report here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["PATTERNMILL_HOME"] = home
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        for name in options.sweeps:
            reproduce(name, options.repeats)
        if options.report:
            write_report(options.report, history.cells())


if __name__ == "__main__":
    main()
