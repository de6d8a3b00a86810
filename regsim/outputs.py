"""Output files, such as plots and pages. Each appears whole, and replaces nothing unasked."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from regsim.errors import InputError, writing

PLOT_FORMATS = (".png", ".svg", ".pdf")


def real_path(path: Path) -> Path:
    """Unlike Path.resolve before Python 3.13, this raises nothing at a loop of links."""
    return Path(os.path.realpath(path))


def check_file(path: Path | None, force: bool) -> None:
    """Refuse, before any work, a file that cannot or should not be written."""
    if path is None:
        return
    with writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file")
        if path.exists() and path.suffix.lower() not in (*PLOT_FORMATS, ".html", ".htm"):
            raise InputError(f"{path} exists and is not a page or a plot, so name another file")
        if path.exists() and not force:
            raise InputError(f"{path} already exists; use --force to replace it")
        check_writable(path, path)


def check_writable(path: Path, shown: object) -> None:
    """Replacing a path takes the right to write to it, and to the nearest folder above it."""
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # unlike `exists`, it reports a loop of links
    above = next(folder for folder in real_path(path).parents if folder.exists())
    if not above.is_dir():
        raise InputError(f"cannot write {shown}: {above} is a file")
    for each in (path, above):
        if each.exists() and not os.access(each, os.W_OK):
            raise InputError(f"cannot write {shown}: {each} is read-only")


def check_plot_file(path: Path | None, force: bool) -> None:
    if path is not None and path.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"plot: {path} should end in one of {', '.join(PLOT_FORMATS)}")
    check_file(path, force)


def write_file(path: Path, content: bytes) -> None:
    with writing(path):
        path = real_path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{secrets.token_hex(4)}.partial")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
