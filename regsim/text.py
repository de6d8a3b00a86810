"""Read a text file as people save it."""

import os
from pathlib import Path

import chardet

from regsim.errors import InputError

# A few accents are too little to tell the other code pages apart.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def expanded(path: str | os.PathLike[str]) -> Path:
    """Unlike Path.expanduser, this leaves a name such as "~draft" as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: Path, most_megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most_megabytes * 2**20 + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > most_megabytes * 2**20:
        raise InputError(f"{path} is larger than the limit of {most_megabytes} MB")
    return content


def read_text(path: Path, most_megabytes: int) -> str:
    """UTF-8, UTF-16 or Windows-1252. A byte from another code page spoils only its own letter."""
    content = read_bytes(path, most_megabytes)
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
    if found["encoding"] is None:
        raise InputError(f"{path} is not a text file")
    return content.decode(found["encoding"], errors="replace")
