"""The error that every layer raises for input it cannot use."""


class InputError(ValueError):
    """Bad input. The message names the cause and is fit to show to the user as it is."""
