"""The errors that Likewise raises on purpose. Each message is one line, fit to show a user."""


class LikewiseError(Exception):
    """The root of every error below."""


class InputError(LikewiseError, ValueError):
    """An image is missing, broken, or does not suit the job."""


class OptionError(LikewiseError, ValueError):
    """An option is outside its limits."""


class OutputError(LikewiseError, OSError):
    """The result cannot be written where, or as, it was asked."""


class Loss(str):
    """A notice that something was dropped or clipped. The command prints it even when quiet."""
