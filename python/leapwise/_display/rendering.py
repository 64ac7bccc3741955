"""A description as text for a terminal, and as HTML for a notebook or a page."""

import html
import textwrap
from collections.abc import Sequence

from leapwise._display.description import Description, Grid
from leapwise._display.shortening import SCREEN, cut_down

WIDTH = 100
_GAP = "  "
_NARROWEST_WRAP = 26  # a last column with less room than this runs past the page instead


def shortened(description: Description) -> Description:
    """The description itself if it fits a screen, and otherwise its short form."""
    rows = sum(table.height for table in description.tables)
    if rows < SCREEN and as_text(description, full=True).count("\n") < SCREEN:
        return description
    return cut_down(description)


def as_text(description: Description, full: bool = False) -> str:
    shown = description if full else shortened(description)
    blocks = [_paragraphs([shown.title, *shown.lead]), *map(_table_text, shown.tables)]
    blocks.append(_paragraphs(shown.notes))
    return "\n\n".join(block for block in blocks if block)


def as_html(description: Description, full: bool = False) -> str:
    shown = description if full else shortened(description)
    parts = [f"<p><strong>{_escaped(shown.title)}</strong></p>"]
    parts += [f"<p>{_escaped(line)}</p>" for line in shown.lead]
    parts += map(_table_html, shown.tables)
    parts += [f"<p>{_escaped(note)}</p>" for note in shown.notes]
    # These classes keep MathJax, versions 2 and 3, from reading names with $ as mathematics.
    return '<div class="leapwise tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"


def printable(text: str) -> str:
    """A name must not break a line or send codes to the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _escaped(text: str) -> str:
    return html.escape(printable(text))


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    if len(text) <= width:
        return [text]
    return textwrap.wrap(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _paragraphs(texts: Sequence[str]) -> str:
    # Some encodings of Windows lack the superscript, and would refuse to print it.
    plain = (printable(text).replace("adjusted R²", "adjusted R-squared") for text in texts)
    return "\n".join(line for text in plain for line in _wrapped(text, WIDTH, "  "))


def _table_text(table: Grid) -> str:
    padded, indent = [], 0
    for source in table.columns:
        cells = [printable(cell) for cell in (source.header, *source.cells)]
        width = max(map(len, cells))
        if source.left and source is table.columns[-1]:
            room, newline = max(WIDTH - indent, _NARROWEST_WRAP), "\n" + " " * indent
            padded.append([newline.join(_wrapped(cell, room, "  ")) for cell in cells])
        else:
            padded.append([c.ljust(width) if source.left else c.rjust(width) for c in cells])
        indent += width + len(_GAP)
    lines = [_GAP.join(row).rstrip() for row in zip(*padded, strict=True)]
    return "\n".join([_paragraphs([table.caption]), *lines] if table.caption else lines)


def _table_html(table: Grid) -> str:
    columns = []
    for source in table.columns:
        align = "left" if source.left else "right; white-space: pre"
        style = f' style="padding: 0.15em 0.5em; text-align: {align}"'
        header, *cells = map(_escaped, (source.header, *source.cells))
        columns.append([f"<th{style}>{header}</th>", *(f"<td{style}>{c}</td>" for c in cells)])
    head, *body = (f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    caption = f"<p>{_escaped(table.caption)}</p>" if table.caption else ""
    return f"{caption}<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
