"""The figures of a sweep. A point is the median of its repeats, and its bar runs from the fastest to the slowest."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from patternmill.experiments.speedup import SETTING, grouped, label, speedup, varying
from patternmill.reports.figures import COLOURS, log_scale, shorten

MOST_TICKS = 10
MOST_NAMES = 16


def _lines(points: pd.DataFrame, along: str) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """The style and the points of a line for each combination of the other choices."""
    others = [name for name in varying(points) if name != along]
    styles = cycle([{"marker": marker, "color": colour} for marker in "os^D" for colour in COLOURS])
    for _, line in grouped(points.sort_values(others or along), [name for name in SETTING if name != along]):
        named = line.iloc[0].map(lambda value: value.rpartition("/")[2] if isinstance(value, str) else value)
        style = {**next(styles), "markersize": 4, "label": shorten(label(named, others), 70)}
        yield style, line.sort_values(along, kind="stable")


def _finish(axes: Axes, values: "pd.Series[float]", along: str, measure: str) -> None:
    if along == "max_expansions":
        log_scale(axes, "x")
    if values.nunique() <= MOST_TICKS:
        ticks = sorted(values.dropna().unique())
        axes.set_xticks(ticks, [f"{tick:g}" if tick < 1000 else EngFormatter(sep="")(tick) for tick in ticks])
    if along.startswith("min_"):  # as in the papers, the work grows to the right
        axes.invert_xaxis()
    axes.set(xlabel=along, ylabel=measure)
    if axes.get_yscale() == "linear":
        axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
    _legend(axes)


def _legend(axes: Axes) -> None:
    handles, names = axes.get_legend_handles_labels()
    if names:
        columns = max(1, min(4, 72 // (max(map(len, names)) + 8)))
        title = f"{MOST_NAMES} of {len(names)} lines; the table has all" if len(names) > MOST_NAMES else None
        shown = handles[:MOST_NAMES], names[:MOST_NAMES]
        axes.figure.legend(*shown, loc="outside lower center", ncols=columns, fontsize=8, title=title)


def _bars(axes: Axes, at: Any, middle: Any, low: Any, high: Any, style: dict[str, Any]) -> None:
    axes.errorbar(at, middle, [(middle - low).clip(lower=0), (high - middle).clip(lower=0)], capsize=3, **style)


def draw_times(points: pd.DataFrame, along: str, axes: Axes) -> None:
    for style, line in _lines(points, along):
        _bars(axes, line[along], line["seconds"], line["fastest"], line["slowest"], style)
    if points["seconds"].max() > 30 * points["seconds"].min():
        log_scale(axes)
    _finish(axes, points[along], along, "seconds")


def draw_speedup(points: pd.DataFrame, axes: Axes) -> None:
    for style, line in _lines(points, "workers"):
        work = line["speedup"] * line["seconds"]
        _bars(axes, line["workers"], line["speedup"], work / line["slowest"], work / line["fastest"], style)
    _ideal(points["workers"], axes)


def draw_stage_speedups(workers: "pd.Series[int]", seconds: pd.DataFrame, axes: Axes) -> None:
    """`seconds` has a column for each stage."""
    for stage in seconds:
        axes.plot(workers, speedup(workers, seconds[stage]), marker="o", markersize=4, label=stage)
    _ideal(workers, axes)


def _ideal(workers: "pd.Series[int]", axes: Axes) -> None:
    ends = [workers.min(), workers.max()]
    axes.plot(ends, ends, "--", color="#999999", label="ideal", zorder=0)
    _finish(axes, workers, "workers", "speedup")


def draw_rounds(points: pd.DataFrame, axes: Axes) -> None:
    for style, line in _lines(points, "max_expansions"):
        axes.plot(line["max_expansions"], line["rounds"], **style)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    _finish(axes, points["max_expansions"], "max_expansions", "rounds")


def draw_balance(points: pd.DataFrame, axes: Axes) -> None:
    for style, line in _lines(points, "max_expansions"):
        axes.plot(line["max_expansions"], line["longest_mining_task"], **style)
        axes.plot(line["max_expansions"], line["shortest_mining_task"], ":", color=style["color"])
    _finish(
        axes, points["max_expansions"], "max_expansions", "seconds of the longest task,\nand of the shortest (dotted)"
    )


def draw_trend(points: pd.DataFrame, axes: Axes) -> None:
    dates = sorted(points["date"].unique())
    points = points.assign(day=(pd.to_datetime(points["date"]) - pd.Timestamp(dates[0])).dt.days)
    for style, line in _lines(points, "day"):
        _bars(axes, line["day"], line["seconds"], line["fastest"], line["slowest"], style)
    if len(slower := points[points["slowdown"] != ""]):
        axes.scatter(slower["day"], slower["seconds"], 170, "none", edgecolors="red", label="slowdown", zorder=3)
    ticks = points.drop_duplicates("day").sort_values("day").iloc[:: -(-len(dates) // 6)]
    axes.set_xticks(ticks["day"], ticks["date"])
    axes.set(ylabel="seconds", ylim=(0, axes.get_ylim()[1] * 1.05))
    _legend(axes)
