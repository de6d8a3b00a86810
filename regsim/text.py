"""Read a text file as people save it."""

import math
import os
from pathlib import Path

from charset_normalizer import from_bytes

from regsim.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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
    """UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark."""
    content = read_bytes(path, most_megabytes)
    # The readings are not ranked by how natural they look: that garbles a minus sign in UTF-8.
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    for encoding in ENCODINGS:
        for reading in readings:
            if encoding in reading.could_be_from_charset:
                return str(reading)
    raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
