"""The pieces of the page. These functions escape all text, and `Html` marks what they return."""

import html
from collections.abc import Iterable, Mapping, Sequence

from leapwise._display import printable


class Html(str):
    """Text that is markup already. Any other string is shown as it is."""


def escaped(text: str) -> Html:
    return text if isinstance(text, Html) else Html(html.escape(printable(text)))


def joined(parts: Iterable[str]) -> Html:
    return Html("".join(map(escaped, parts)))


def tag(name: str, *contents: str, kind: str = "") -> Html:
    """`name` and `kind`, which is the class, are the project's own and never a user's."""
    attribute = f' class="{kind}"' if kind else ""
    return Html(f"<{name}{attribute}>{joined(contents)}</{name}>")


def paragraph(*sentences: str, kind: str = "") -> Html:
    text = " ".join(filter(None, sentences))
    return tag("p", text, kind=kind) if text else Html()


def bullets(items: Iterable[str], kind: str = "") -> Html:
    listed = [tag("li", item) for item in items]
    return tag("ul", *listed, kind=kind) if listed else Html()


def code(text: str) -> Html:
    # A parser would turn a bare carriage return into a line feed.
    return tag("pre", Html(html.escape(text).replace("\r", "&#13;")))


def side_by_side(*parts: str) -> Html:
    """Two across on a wide screen or on paper, and one above another on a narrow screen."""
    return tag("div", *parts, kind="pair")


def folded(title: str, *contents: str, printed: bool = False) -> Html:
    """Closed until it is clicked. On paper it is left out, unless it is open or `printed`."""
    return tag("details", tag("summary", title), *contents, kind="printed" * printed)


def table(columns: Mapping[str, Sequence[str]], text: Iterable[int] = (0,), kind: str = "") -> Html:
    """The columns at the positions `text` are aligned left, and the others hold numbers."""
    kinds = ["" if at in text else "n" for at in range(len(columns))]

    def row(name: str, cells: Iterable[str]) -> Html:
        return tag("tr", *(tag(name, c, kind=k) for c, k in zip(cells, kinds, strict=True)))

    body = (row("td", cells) for cells in zip(*columns.values(), strict=True))
    whole = tag("table", tag("thead", row("th", columns)), tag("tbody", *body), kind=kind)
    return tag("div", whole, kind="scrolls")
