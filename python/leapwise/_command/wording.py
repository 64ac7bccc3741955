"""The library's advice names keywords and functions. Here it is put in the command's terms."""

import re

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
