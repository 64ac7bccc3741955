"""The names of columns as a formula spells them."""

import math
import re

# Words that an expression does not read as columns, with what Python is given for them.
RESERVED = {"TRUE": "True", "FALSE": "False", "np.pi": repr(math.pi), "np.e": repr(math.e)}
RESERVED |= {word: word for word in ("True", "False", "and", "or", "not", "in")}


def mentions(formula: str, name: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", formula) is not None


def quoted(name: str) -> str:
    """A column's name as a formula has to spell it."""
    if re.fullmatch(r"[^\W\d][\w.]*", name) and name not in RESERVED:
        return name
    return f"`{name}`" if name and "`" not in name else f"Q({name!r})"
