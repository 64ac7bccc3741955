"""Plots as images within the page, drawn without pyplot so that no window or figure is left."""

import base64
import html
import io
import re
import warnings
from collections.abc import Callable
from typing import Any

from leapwise._plots import MAX_NAMES

WIDTH = 10.0  # inches, which is the page's width at 96 pixels each

# Text stays text, so the browser's fonts draw any script. The salt makes the bytes repeatable.
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "leapwise",
    "svg.image_inline": True,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_MOST_VECTOR_POINTS = 300  # more are drawn as pixels, which are less sharp but keep the page small
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def figure(
    caption: str, draw: Callable[[Any], object], height: float = 3.6, grid: tuple[int, int] = (1, 1)
) -> str:
    """`draw` is given one axes, or for a grid a flat array of them."""
    import matplotlib as mpl  # an extra, which `import leapwise` must not load
    from matplotlib.figure import Figure

    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        canvas = Figure(figsize=(WIDTH, height), layout="constrained")
        axes = canvas.subplots(*grid, squeeze=False).ravel()
        draw(axes[0] if grid == (1, 1) else axes)
        for ax in axes:
            for line in ax.lines:
                line.set_rasterized(len(line.get_path()) > _MOST_VECTOR_POINTS)
            for points in ax.collections:
                points.set_rasterized(len(points.get_offsets()) > _MOST_VECTOR_POINTS)
        text = io.StringIO()
        canvas.savefig(text, format="svg", dpi=150, metadata={"Date": None})
    image = base64.b64encode(_NOT_XML.sub("", text.getvalue()).encode(errors="replace")).decode()
    caption = html.escape(caption)
    return (
        f'<figure><img alt="{caption}" src="data:image/svg+xml;base64,{image}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )


def height_for(names: int) -> float:
    """Of a plot with a row for each name."""
    return max(2.2, 1.1 + 0.17 * min(names, MAX_NAMES))
