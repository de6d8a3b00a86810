"""The one error that regsim raises for input it cannot use."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the field and the cause."""


def unknown(what: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among `valid`, suggesting the nearest that is."""
    choices = list(valid)
    lowered = {choice.lower(): choice for choice in choices}
    nearest = [lowered[match] for match in get_close_matches(str(name).lower(), lowered, n=1)]
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {what} {name!r}; {hint}")


def brief(error: BaseException) -> str:
    """Another library's error in one line."""
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0].removesuffix(": ")


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Put the name of a field before any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{field}: {error}") from None


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Report a full disk, a missing permission or the like as one message."""
    try:
        yield
    except OSError as error:
        # PyArrow buries the system's few words in a long message of its own.
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot write {path}: {cause}") from None


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Report a failed import of an optional library by what to install."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"this needs the {extra} extra ({error.name} is missing); in regsim's folder, run: "
            f'pip install ".[{extra}]"'
        ) from None


@contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C be Ctrl-C. When it lands inside a Numba kernel, it comes out as a SystemError."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt | SystemExit):
            raise cause from None
        raise
