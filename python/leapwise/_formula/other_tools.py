"""How other tools spell what formulas here write differently, for the errors that say so."""

import re
from collections.abc import Container

_CONTRASTS = (
    "factors always have treatment contrasts, and no fit depends on the contrasts; write C(g), "
    "or C(g, ref='b') to choose the first level"
)
_SHIFTS = "each row is read alone, so shift the column in the frame, as in frame['x'].shift(1)"

_ADVICE = {
    "Treatment Sum Helmert Diff Poly SAS contr.treatment contr.sum contr.helmert contr.poly "
    "contr.diff contr.SAS": _CONTRASTS,
    "i ordered as.ordered as.character as_factor fct_relevel pd.Categorical Categorical catg": (
        "write a factor as C(g), or as C(g, ref='b') to choose the first level, and a slope "
        "for each level as C(g):x"
    ),
    "fct_lump fct_lump_min step_other": "write C(g, min_count=10) to merge the rare levels",
    "s lo rcs pspline nsk": "write a spline, which has no penalty here, as ns(x, df=4)",
    "te ti t2": "write a tensor product, which has no penalty here, as ns(x, df=3) * ns(z, df=3)",
    "lsp": "write a linear spline as bs(x, knots=[2, 4], degree=1)",
    "pol polym": "write a polynomial as poly(x, 2)",
    "standardize zscore": "write scale(x), or I(center(x) / np.std(x)) to divide by n",
    "interaction": "write an interaction as C(a):C(b)",
    "cut pd.cut": "write steps as C((x > 2) + (x > 4))",
    "lag lead l diff shift": _SHIFTS,
    "sw sw0 csw csw0 mvsw": "list the candidates, as in a + b, and the search compares them",
    "logical_and logical_or logical_not": "write a & b, a | b or !a",
    "cbind": "fit one response at a time, or for counts of events give their trials as trials=",
    "astype float int": "write C(x) for a factor, and as.numeric(x > 0) for a test as a number",
    "is.na isna isnull np.isnan": "mark and fill in the missing values in the frame",
}
_FUNCTIONS = {name: advice for names, advice in _ADVICE.items() for name in names.split()}


def function_advice(name: str, known: Container[str]) -> str:
    """What to write in place of a function that formulas lack."""
    last = name.rpartition(".")[2]
    if advice := _FUNCTIONS.get(name) or _FUNCTIONS.get(last):
        return advice
    for ours in (last, name.lower(), name.upper()):
        if ours in known:
            return f"write {ours}(...)"
    return "formulas run no code of your own, so compute it as a column of the frame"


def name_advice(name: str, columns: Container[str]) -> str | None:
    """What to write in place of a name that is not a column, if it is another tool's spelling."""
    prefix, _, rest = name.partition(".")
    if _FUNCTIONS.get(name) is _CONTRASTS:
        return _CONTRASTS
    if re.fullmatch(r"\d+L", name):
        return f"write {name[:-1]}"
    if ours := {"T": "TRUE", "F": "FALSE", "pi": "np.pi", "math.pi": "np.pi"}.get(name):
        return f"write the constant as {ours}"
    if rest not in columns:
        return None
    if factor := re.fullmatch(r"i|i?b(\d+)|ibn", prefix):
        return f"write Stata's factor as C({rest}{f', ref={factor[1]}' if factor[1] else ''})"
    if re.fullmatch(r"[LFDlfd]\d*", prefix):
        return _SHIFTS
    return f"write {rest} alone" if prefix in ("c", "df", "data") else None


def sign_advice(text: str) -> str | None:
    """What to write in place of another tool's signs, in text that holds no names or quotes."""
    for pattern, advice in (
        (r"::", "write a function without its package, as in ns(x, df=4)"),
        (r"\$|\w\[\s*\]", "write a column by its name alone"),
        (r"\w#+\w", "write Stata's a#b as a:b, a##b as a*b, i.g as C(g) and c.x#c.x as I(x**2)"),
    ):
        if re.search(pattern, text):
            return advice
    return None
