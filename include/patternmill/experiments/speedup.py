"""Speedup, spread and trend, from a table of cells as `history.cells` gives it."""

from typing import Any

import pandas as pd

from patternmill.experiments.history import CHOICES, METRICS, STAGE

SETTING = ["sweep", "machine", *CHOICES]  # followed over dates
POINT = [*SETTING, "date", "code", "fingerprint"]  # its cells are repeats of each other
SERIES = [name for name in POINT if name != "workers"]  # its points share a reference for speedup

SLOWER = 1.2
BASELINE_ENTRIES = 5
DISTURBED = 0.25  # of the cell's cores, taken by other processes


def speedup(workers: "pd.Series[int]", seconds: "pd.Series[float]") -> "pd.Series[float]":
    """Equation 14 of the MRAC paper, Q* t(Q*) / t(n). Q* is the fewest workers timed, and t(Q*) their median."""
    least = workers[seconds.notna()].min()
    return least * seconds[workers == least].median() / seconds


def grouped(frame: pd.DataFrame, names: list[str]) -> Any:
    """A choice that was left open is a value like any other."""
    return frame.groupby(names, dropna=False, sort=False)


def with_speedups(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell with its `speedup`, its `utilization`, and the `notes` that its reader should know."""
    cells = cells.assign(seconds=cells["seconds"].where(cells["status"] == "finished"))
    speedups = pd.concat([speedup(series["workers"], series["seconds"]) for _, series in grouped(cells, SERIES)])
    return cells.assign(speedup=speedups, utilization=speedups / cells["workers"], notes=cells.apply(_notes, axis=1))


def _notes(cell: Any) -> str:
    doubts = {
        "more workers than cores": cell.workers > cell.cores,
        "fewer tasks than workers": max(cell.mappers, cell.reducers) < cell.workers,
        "other processes took its cores": cell.cores_taken > DISTURBED * min(cell.workers, cell.cores),
    }
    return "; ".join(doubt for doubt, holds in doubts.items() if holds)


def points(cells: pd.DataFrame) -> pd.DataFrame:
    """The finished repeats of each setting and date: their medians, their spread, and the `slowdown`, if any."""
    finished = with_speedups(cells).query("status == 'finished'")
    medians = {name: (name, "median") for name in finished if name in METRICS or name.startswith(STAGE)}
    merged = grouped(finished, POINT).agg(
        **medians,
        repeats=("seconds", "size"),
        fastest=("seconds", "min"),
        slowest=("seconds", "max"),
        notes=("notes", lambda notes: "; ".join(sorted({one for note in notes for one in note.split("; ") if one}))),
    )
    merged = merged.reset_index().sort_values(["sweep", "date", "started"], ignore_index=True)
    merged["speedup"] = series_speedup(merged, "seconds")
    merged["utilization"] = merged["speedup"] / merged["workers"]
    merged["slowdown"] = pd.Series(dict(mark for _, entries in grouped(merged, SETTING) for mark in _marks(entries)))
    return merged


def series_speedup(points: pd.DataFrame, column: str) -> "pd.Series[float]":
    speedups = [speedup(series["workers"], series[column]) for _, series in grouped(points, SERIES)]
    return pd.concat(speedups) if speedups else points[column]


def _marks(entries: pd.DataFrame) -> list[tuple[Any, str]]:
    """An entry is slower if even its fastest repeat took a fifth longer than what was usual just before it."""
    marks = [(entries.index[0], "")]
    for at in range(1, len(entries)):
        entry, before = entries.iloc[at], entries.iloc[max(0, at - BASELINE_ENTRIES) : at]
        usual, mark = before["seconds"].median(), ""
        if entry["fastest"] > max(SLOWER * usual, before["slowest"].median()):
            new = [word for name, word in _CAUSES.items() if entry[name] != before[name].iloc[-1]]
            mark = f"{entry['seconds'] / usual - 1:.0%} slower" + (f", with new {' and '.join(new)}" if new else "")
        marks.append((entry.name, mark))
    return marks


_CAUSES = {"code": "code", "fingerprint": "data"}


def newest(frame: pd.DataFrame, date: str | None = None) -> pd.DataFrame:
    """One sweep's rows of a date, by default the last. Of a curve, only those of its latest code and data."""
    day = frame[frame["date"] == (date or frame["date"].max())]
    versions, curve = day["code"] + day["fingerprint"], [name for name in SETTING if name != "workers"]
    return day[versions == grouped(day.assign(version=versions), curve)["version"].transform("last")]


def varying(frame: pd.DataFrame) -> list[str]:
    """The choices in which rows differ."""
    return [name for name in SETTING if frame[name].nunique(dropna=False) > 1]


def label(row: Any, names: list[str]) -> str:
    return ", ".join(f"{name}={_plain(row[name])}" for name in names if pd.notna(row[name]))


def _plain(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
