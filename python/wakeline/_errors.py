"""What can go wrong."""

from collections.abc import Iterable
from pathlib import Path


class Error(Exception):
    """The base of all errors. Its text is the command's: the cause, then a line of help."""

    paths: list[Path]
    """The files or folders at fault, if any."""

    def __init__(self, message: str, paths: Iterable[Path] = ()) -> None:
        super().__init__(message)
        self.paths = list(paths)


class InputError(Error):
    """An input is missing, damaged or no trace."""


class UsageError(Error, ValueError):
    """An argument or a query is wrong whatever the inputs hold."""


class RequestError(Error):
    """The inputs are sound, but cannot give what was asked for."""


class StorageError(Error):
    """The scratch folder or the cache cannot be used."""


class TraceWarning(UserWarning):
    """Something makes a result doubtful, such as a skipped input or a missing rank."""
