"""What semgp raises and warns about."""

import difflib
import itertools
from collections import Counter
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in the user's data, file or settings. The message is one line and says the mend."""


class DataWarning(UserWarning):
    """Rows or columns were set aside, or the data leaves something about the model in doubt."""


class UndefinedWarning(RuntimeWarning):
    """The formula has no value for some rows, so their prediction is NaN."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the likeliest mend."""
    options = list(known)
    by_lower_case = {option.lower(): option for option in options}
    if close := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return InputError(f"there is no {kind} {name!r}; did you mean {by_lower_case[close[0]]!r}?")
    return InputError(f"there is no {kind} {name!r}; choose from {listed(map(repr, options))}")


def listed(words: Iterable[str], most: int = 20) -> str:
    shown = list(itertools.islice(words, most + 1))
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)


def check_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    options = dict.fromkeys(known)
    for name in names:
        if name not in options:
            raise unknown(kind, name, options)


def check_distinct(kinds: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"two {kinds} are named {name!r}; rename one")
