"""The call of `report`, written as code that makes the page again."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from leapwise._analysis import RESULTS

_NO_EFFECT = ("path", "data", "threads", "progress", "stop", "executor", "checkpoint")
_LONGEST_LITERAL = 2000  # characters; a longer value is left to a variable


def call_as_code(report: Callable[..., object], arguments: Mapping[str, Any]) -> str:
    """Every argument that is not at its default. What has no literal is left to a variable."""
    X, y = arguments["X"], arguments["y"]
    if isinstance(X, RESULTS):
        parts = ["result", "(X, y)" if isinstance(y, tuple) else "data"]
    elif isinstance(X, str):
        parts = [repr(str(X)), "data"]
    else:
        parts = ["data", repr(str(y))] if isinstance(y, str) else ["X", "y"]
    parameters = inspect.signature(report).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    for key, value in ({key: arguments[key] for key in defaults} | arguments["options"]).items():
        text = _literal(value)
        if key not in _NO_EFFECT and not (key in defaults and text == _literal(defaults[key])):
            parts.append(f"{key}={text if text and len(text) <= _LONGEST_LITERAL else key}")
    lines = "".join(f"    {part},\n" for part in parts)
    return f'import leapwise as lw\n\nreport = lw.report(\n{lines})\nreport.save("report.html")'


def _literal(value: Any) -> str | None:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return f"float({str(value)!r})"
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    if isinstance(value, list | tuple):
        items = [_literal(item) for item in value]
        return f"[{', '.join(map(str, items))}]" if all(items) else None
    if isinstance(value, dict):
        pairs = [(_literal(key), _literal(item)) for key, item in value.items()]
        return f"{{{', '.join(f'{k}: {v}' for k, v in pairs)}}}" if all(map(all, pairs)) else None
    return None
