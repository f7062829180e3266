"""The errors that Likewise raises on purpose. Each message is one line, fit to show a user."""


class LikewiseError(Exception):
    """The root of every error that Likewise raises on purpose.

    Example:
        >>> issubclass(likewise.InputError, likewise.LikewiseError)
        True
    """


class InputError(LikewiseError, ValueError):
    """An image is missing, broken, or does not suit the job.

    Example:
        >>> likewise.read("absent.png")
        Traceback (most recent call last):
        likewise.errors.InputError: absent.png does not exist; check its name
    """


class OptionError(LikewiseError, ValueError):
    """An option is outside its limits.

    Example:
        >>> likewise.upscale("cat.jpg", scale=9)
        Traceback (most recent call last):
        likewise.errors.OptionError: scale is 9; use a number from 1 to 8
    """


class OutputError(LikewiseError, OSError):
    """The result cannot be written where, or as, it was asked.

    Example:
        >>> likewise.check_output("cat.jpg")
        Traceback (most recent call last):
        likewise.errors.OutputError: cat.jpg exists; choose another name, or ...
    """


def missing_extra(what: str, extra: str) -> LikewiseError:
    return LikewiseError(
        f'{what} needs more packages; in Likewise\'s folder, run: pip install ".[{extra}]"'
    )


class Loss(str):
    """A notice that something was dropped or clipped. The command prints it even when quiet.

    Example:
        >>> result = likewise.palette(np.zeros((4, 4), np.uint16))
        >>> _ = result.save("deep.jpg")
        >>> isinstance(result.notices[0], likewise.Loss)
        True
    """
