"""What semgp raises and warns about."""


class InputError(ValueError):
    """A mistake in the user's data, file or settings. The message is one line and says the mend."""


class UndefinedWarning(RuntimeWarning):
    """The formula has no value for some rows, so their prediction is NaN."""
