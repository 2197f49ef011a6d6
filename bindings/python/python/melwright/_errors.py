"""What melwright raises: a class for each of Rust's kinds of error."""


class Error(Exception):
    """Its message names the cause and, where there is one, the way round it."""


class InvalidError(Error, ValueError):
    """The input is wrong: a damaged file, an unknown name, an array of a type or shape that does not fit."""


class UnsupportedError(Error, ValueError):
    """The input is valid, but melwright cannot compute it."""


class LimitError(Error, ValueError):
    """The input is past one of the stated limits."""


class IoError(Error, OSError):
    """A file could not be read or written."""


class CancelledError(Error):
    """A `Cancellation` has stopped the work."""


class TraceError(UnsupportedError):
    """No recipe was found that gives the training code's features."""
