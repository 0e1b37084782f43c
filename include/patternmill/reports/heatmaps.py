"""A pattern as a picture: its items down the side, and the rows across, with those that hold it on the left."""

from collections.abc import Callable

import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.patches import Patch

from patternmill.closed.catalog import Catalog
from patternmill.closed.findings.association import Association
from patternmill.closed.findings.short_list import Pattern
from patternmill.reports.figures import COLOURS, figure, shorten

MAX_ITEMS = 25
MAX_ROWS = 200
_NAMED_ROWS = 110
_OTHER = "#d9d9d9"

Lookup = Callable[[np.ndarray], np.ndarray]
"""From item numbers to a matrix with a line for each item and a column for each row."""


def heatmap(
    pattern: Pattern, catalog: Catalog, association: Association | None, cells: Lookup, values: Lookup | None
) -> Markup:
    items = items_shown(pattern)
    held = cells(items)
    inside = np.zeros(catalog.n_rows, bool)
    inside[cells(pattern.items).all(axis=0) if pattern.rows is None else pattern.rows] = True
    codes = np.zeros(catalog.n_rows, int) if association is None else association.codes
    order = np.lexsort([-held.sum(axis=0), codes])
    holders = _evenly(order[inside[order]], max(MAX_ROWS // 2, MAX_ROWS - int((~inside).sum())))
    rows = np.concatenate([holders, _evenly(order[~inside[order]], MAX_ROWS - len(holders))])

    def draw(axes: Axes) -> None:
        numbers = None if values is None else values(items)
        if numbers is None or np.isnan(numbers).all(axis=1).any():
            axes.imshow(
                held[:, rows],
                ListedColormap(["#f1f3f6", "#27405c"]),
                aspect="auto",
                vmin=0,
                vmax=1,
                interpolation="none",
            )
        else:
            _draw_scores(axes, _z_scores(numbers)[:, rows])
        axes.axvline(len(holders) - 0.5, color="black", linewidth=1.5)
        axes.set_yticks(range(len(items)), [shorten(name, 48) for name in catalog.item_names(items)], fontsize=8)
        _name_rows(axes, rows if len(rows) <= _NAMED_ROWS else rows[:0], catalog)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        shown = f"{len(items)} of {len(pattern.items):,} items, {len(rows)} of {catalog.n_rows:,} rows."
        axes.figure.supxlabel(f"{shown} The rows left of the line hold the whole pattern.", fontsize=9)
        if association is not None:
            _draw_labels(axes, codes[rows], association.classes, len(items))

    return figure(draw, "Heatmap of the pattern's items over the rows", (11, 1.8 + 0.16 * len(items)))


def items_shown(pattern: Pattern) -> np.ndarray:
    return _evenly(pattern.items, MAX_ITEMS)


def _evenly(values: np.ndarray, most: int) -> np.ndarray:
    return values if len(values) <= most else values[np.linspace(0, len(values) - 1, most).astype(int)]


def _name_rows(axes: Axes, rows: np.ndarray, catalog: Catalog) -> None:
    """As plain text, since a hundred ticks are slow to make."""
    axes.set_xticks([])
    for place, row in enumerate(rows):
        name = shorten(row if catalog.row_names is None else catalog.row_names[row], 16) + " "
        axes.text(place, 0, name, transform=axes.get_xaxis_transform(), rotation=90, size=6, ha="center", va="top")


def _z_scores(numbers: np.ndarray) -> np.ndarray:
    spread = np.nanstd(numbers, axis=1, keepdims=True)
    return (numbers - np.nanmean(numbers, axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)


def _draw_scores(axes: Axes, scores: np.ndarray) -> None:
    colours = colormaps["RdBu_r"].with_extremes(bad=_OTHER)
    image = axes.imshow(scores, colours, aspect="auto", vmin=-2.5, vmax=2.5, interpolation="none")
    axes.figure.colorbar(image, axes.inset_axes((1.01, 0, 0.012, 1)), label="z-score", ticks=[-2, 0, 2])


def _draw_labels(axes: Axes, codes: np.ndarray, classes: list[str], n_items: int) -> None:
    """A strip above the map. Labels beyond the palette share a grey with the rows that have none."""
    palette = dict(enumerate(COLOURS[: len(classes)]))
    strip = [[to_rgb(palette.get(code, _OTHER)) for code in codes]]
    axes.imshow(strip, aspect="auto", interpolation="none", extent=(-0.5, len(codes) - 0.5, -0.8, -1.5))
    axes.set_ylim(n_items - 0.5, -1.5)
    keys = [Patch(color=colour, label=shorten(classes[code], 24)) for code, colour in palette.items()]
    if codes.max() >= len(palette):
        keys.append(Patch(color=_OTHER, label="other or none"))
    axes.figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
