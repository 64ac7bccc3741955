"""The library's advice names keywords and functions. Here it is put in the command's terms."""

import re

from leapwise._support import Mention, respelt

_SPELLINGS = {
    "": "",
    "best_subsets": "--search exact",
    "top_models": "--search top",
    "forward": "--search forward",
    "stepwise": "--search stepwise",
    "cross_validate": "--cv",
    "factor": "name it in --factor",
    "na_values": "--na",
    "new_weights": "the weights of the new rows, which were not a column of the fit",
}
_OPTIONS = (
    "min_size max_size n_best within time_limit gap threads p_enter p_remove f_enter f_remove "
    "sigma2 missing include exclude search criterion size cv repeats seed"
)


def _spelt(mention: Mention) -> str:
    name, wording, value = mention
    if name == "python":
        return f"{wording} in Python"
    if name not in _OPTIONS.split():
        return _SPELLINGS.get(name, wording)
    flag = f"--{name.replace('_', '-')}"
    if isinstance(value, list):
        value = repr(",".join(value))
    return flag if value is None else f"{flag} {value}"


# Whole phrases, which cannot be mistaken for a column's name.
_PHRASES = {
    "pass missing='drop'": "use --missing drop",
    "or fill in or exclude those columns": "--exclude those columns, or --na '' if NA is a level",
    "time_limit=math.inf": "--time-limit inf",
    " This error's .result holds the work so far.": "",
    "use top_models": "use --search top",
    "or use forward": "or use --search forward",
    "search='forward'": "--search forward",
    "best_subsets with a max_size": "exact with a max_size",
    "best_subsets may": "--search exact may",
    "cross_validate(nested=True)": "cross_validate(nested=True) in Python",
    "bootstrap=True": "bootstrap=True in Python",
    "split_inference gives": "split_inference in Python gives",
    "without sigma2=": "without --sigma2",
    " (see .aliases)": "",
    " (see .unproved)": "",
    "give it a categorical dtype": "name it in --factor",
    "na_values= when reading the file": "--na",
    "needs weights= for the new rows: a number, one for each row, or a column's name": (
        "needs the weights of the new rows, which were not a column of the fit"
    ),
}
_KEYWORD = re.compile(
    r"(?<![\w'\"-])(?:(m(?:in|ax)_size|n_best|time_limit|[pf]_(?:enter|remove)|sigma2)=?"
    r"|(cross_validate)|exclude=\[(.*?)\](?=\.))(?![\w'\"])"
)


def rephrased(text: str) -> str:
    text = respelt(text, _spelt)
    for phrase, instead in _PHRASES.items():
        text = text.replace(phrase, instead)
    return text


def in_flags(message: str) -> str:
    """For an error, in which users' names are quoted and so are left alone."""

    def flag(match: re.Match[str]) -> str:
        if match[1]:
            return f"--{match[1].replace('_', '-')}"
        return "--cv" if match[2] else f"--exclude {match[3]}"

    return _KEYWORD.sub(flag, rephrased(message))
