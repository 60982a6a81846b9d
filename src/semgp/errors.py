"""What semgp raises and warns about."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in the user's data, file or settings. The message is one line and says the mend."""


class DataWarning(UserWarning):
    """Rows or columns of the training data were set aside."""


class UndefinedWarning(RuntimeWarning):
    """The formula has no value for some rows, so their prediction is NaN."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the likeliest mend."""
    options = list(known)
    by_lower_case = {option.lower(): option for option in options}
    if close := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return InputError(f"there is no {kind} {name!r}; did you mean {by_lower_case[close[0]]!r}?")
    listed = ", ".join(map(repr, options[:25])) + ", ..." * (len(options) > 25)
    return InputError(f"there is no {kind} {name!r}; choose from {listed}")
