"""Plots as images within the page, drawn without pyplot so that no window or figure is left."""

import base64
import io
import re
import threading
import warnings
from collections.abc import Callable
from typing import Any

from leapwise._plots import MAX_NAMES, shorten_names
from leapwise._report.markup import Html, escaped, tag

# In inches of 96 pixels. Two figures fit across the page, and a phone hardly shrinks one.
_WIDTH, _WIDTH_BESIDE = 4.75, 5.2

# Text stays text, so the browser's fonts draw any script. The salt makes the bytes repeatable.
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "leapwise",
    "svg.image_inline": True,
    "text.usetex": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_DRAWING = threading.RLock()  # since the style and the filters of warnings are the whole process's
_MOST_VECTOR_POINTS = 300  # more are drawn as pixels, which are less sharp but keep the page small
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def figure(
    caption: str,
    draw: Callable[[Any], object],
    height: float = 3.6,
    *,
    grid: tuple[int, int] = (1, 1),
    beside: bool = False,
    longest_name: int = 32,
) -> Html:
    """`draw` is given one axes, or for a grid a flat array of them.

    The caption is below the plot, or else `beside` it where there is room.
    """
    image = _image(draw, (_WIDTH_BESIDE if beside else _WIDTH, height), grid, longest_name)
    picture = Html(f'<img alt="{escaped(caption)}" src="data:image/svg+xml;base64,{image}">')
    return tag("figure", picture, tag("figcaption", caption), kind="beside" * beside)


def _image(
    draw: Callable[[Any], object], size: tuple[float, float], grid: tuple[int, int], longest: int
) -> str:
    import matplotlib as mpl  # an extra, which `import leapwise` must not load
    from matplotlib.figure import Figure

    with _DRAWING, mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        canvas = Figure(figsize=size, layout="constrained")
        axes = canvas.subplots(*grid, squeeze=False).ravel()
        draw(axes[0] if grid == (1, 1) else axes)
        for ax in axes:
            shorten_names(ax, longest)
            for line in ax.lines:
                line.set_rasterized(len(line.get_path()) > _MOST_VECTOR_POINTS)
            for points in ax.collections:
                points.set_rasterized(len(points.get_offsets()) > _MOST_VECTOR_POINTS)
        text = io.StringIO()
        canvas.savefig(text, format="svg", dpi=150, metadata={"Date": None})
    return base64.b64encode(_NOT_XML.sub("", text.getvalue()).encode(errors="replace")).decode()


def height_for(names: int) -> float:
    """Of a plot with a row for each name."""
    return max(1.8, 0.9 + 0.2 * min(names, MAX_NAMES))
