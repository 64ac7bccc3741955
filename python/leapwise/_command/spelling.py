"""How the command spells the keywords and functions that the library's messages mention."""

from leapwise._support import Mention, spell_mentions

# The keywords that are options of the same name.
_OPTIONS = (
    "min_size max_size n_best within time_limit gap threads p_enter p_remove f_enter f_remove "
    "direction sigma2 missing include exclude search criterion size cv repeats seed checkpoint "
    "ridge expected_false split_factors family trials dispersion scoring average g model_prior "
    "tolerance interval scale unseen min_count max_terms cov cluster lags frequencies "
    "absorb"
)
_OTHERS = {
    "": "",
    "show": "--full",
    "best_subsets": "--search exact",
    "top_models": "--search top",
    "forward": "--search forward",
    "cross_validate": "--cv",
    "bootstrap": "--bootstrap N",
    "method": "another method in Python",
    "factor": "name it in --factor",
    "na_values": "--na",
    "na_level": ", or give --na '' if NA is a level",
    "new_weights": "the weights of the new rows, which were not a column of the fit",
}


def as_flag(name: str) -> str:
    return "FILE" if name == "file" else f"--{name.replace('_', '-')}"


def in_flags(message: str) -> str:
    return spell_mentions(message, _spelt)


def _spelt(mention: Mention) -> str:
    name, wording, value = mention
    if name == "python":
        return f"{wording} in Python"
    if name not in _OPTIONS.split():
        return _OTHERS.get(name, wording)
    if isinstance(value, list):
        value = repr(",".join(value))
    return as_flag(name) if value is None or value is True else f"{as_flag(name)} {value}"
