"""Matplotlib figures that live inside the page."""

import base64
import io
import warnings
from collections.abc import Callable

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6b6b"]
"""Okabe and Ito's, which readers with any common colour blindness can tell apart."""

_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The browser draws the text, in any script.
    "svg.hashsalt": "patternmill",
    "text.parse_math": False,  # A name with two dollar signs is not a formula.
}


def figure(draw: Callable[[Axes], object], description: str, size: tuple[float, float] = (5.2, 3.2)) -> Markup:
    """An `<img>` of what `draw` puts on the axes. `description` is its alt text, and `size` is in inches."""
    picture = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = Figure(size, layout="constrained")
        draw(canvas.add_subplot())
        canvas.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    encoded = base64.b64encode(picture.getvalue()).decode()
    return Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">').format(description, encoded)


def log_scale(axes: Axes, axis: str = "y") -> None:
    """Use this in place of `set_yscale("log")`, whose tick labels are formulas."""
    axes.set(**{f"{axis}scale": "log"})
    ticks = axes.xaxis if axis == "x" else axes.yaxis
    ticks.set_major_formatter(lambda value, _position: f"{value:,.0f}" if value >= 1 else f"{value:g}")
    ticks.set_minor_formatter("")


def shorten(name: object, length: int = 40) -> str:
    """A user's name as a tick label: on one line, printable, and not so long that it crowds the plot out."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= length else text[: length - 1] + "…"
