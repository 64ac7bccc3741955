"""Messages that keep, as data, the keywords and functions that they mention.

Python shows such a message as the string that it is. The command spells each mention in its own
way, `--max-size` for `max_size`, and leaves all other text alone.
"""

import string
from collections.abc import Callable, Iterable
from typing import LiteralString, NamedTuple, Self


class Mention(NamedTuple):
    name: str  # of a keyword or a function; empty for a remark that only Python shows
    wording: str  # in Python
    value: object = None  # that the keyword should be given, if the message says


class Message(str):
    """`+` keeps the mentions, whereas an f-string or `join` gives the plain Python wording."""

    parts: tuple[str | Mention, ...]

    def __new__(cls, *parts: str | Mention) -> Self:
        self = super().__new__(cls, "".join(p if isinstance(p, str) else p.wording for p in parts))
        self.parts = parts
        return self

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)


def advice(template: LiteralString, /, **values: object) -> Message:
    """A message in which each pair of braces is a mention. Users' text is added with `+`.

    `{max_size}` and `{top_models}` mention a keyword and a function. `{missing}` with the argument
    `missing="drop"` reads `missing='drop'`. A colon gives another wording, as in
    `{sigma2:sigma2=}`, and `{: (see .aliases)}` is a remark that only Python shows.
    """
    parts: list[str | Mention] = []
    for text, name, wording, _ in string.Formatter().parse(template):
        parts.append(text)
        if name is not None:
            usual = f"{name}={values[name]!r}" if name in values else name
            parts.append(Mention(name, wording or usual, values.get(name)))
    return Message(*parts)


def keyword(name: str) -> Message:
    """The mention of a keyword whose name is held in a variable."""
    return Message(Mention(name, name))


def keywords(names: Iterable[str], between: str) -> Message:
    """The mentions of several keywords. `between.join` would lose them."""
    parts = [part for name in names for part in (between, keyword(name))]
    return Message(*parts[1:])


def only_in_command(name: str) -> Message:
    """A remark that Python leaves out, and that the command words by this name."""
    return Message(Mention(name, ""))


def message_of(error: BaseException) -> str:
    """As `str(error)`, but with its mentions."""
    first = error.args[0] if error.args else None
    return first if isinstance(first, Message) else str(error)


def spell_mentions(text: str, spell: Callable[[Mention], str]) -> str:
    if not isinstance(text, Message):
        return text
    return "".join(spell_mentions(p, spell) if isinstance(p, str) else spell(p) for p in text.parts)
