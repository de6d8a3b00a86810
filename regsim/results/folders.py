"""Result folders. One appears whole or not at all, and only regsim's own files are ever replaced."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa

from regsim.errors import InputError, writing
from regsim.results.result import FORMAT_VERSION, Manifest, Result
from regsim.trials.schema import checked

MANIFEST, REPORT, JOURNAL = "manifest.json", "report.html", "unfinished-sweep.sqlite"

Folder = str | PathLike[str]


def table_file(folder: Path, name: str) -> Path:
    return folder / f"{Path(name).name}.parquet"


def load(folder: Folder) -> Result:
    """Open a folder that `run`, `compare` or `sweep` wrote."""
    path = Path(folder).expanduser().absolute()
    manifest = read_manifest(path)
    files = {name: table_file(path, name) for name in manifest.tables}
    for file in files.values():
        if not file.is_file():
            raise InputError(f"{folder} is incomplete: {file.name} is missing")
    return Result(manifest, {name: partial(_read_table, file) for name, file in files.items()})


def _read_table(file: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(file)
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"cannot read {file}: {error}") from None


def read_manifest(folder: Path) -> Manifest:
    try:
        table = json.loads((folder / MANIFEST).read_bytes())
        written_by, stored_format = table["regsim_version"], int(table["format_version"])
    except (FileNotFoundError, NotADirectoryError):
        if (folder / JOURNAL).exists():
            cause = "holds an unfinished sweep; run the same sweep again to finish it"
        else:
            cause = f"is not a result folder: it has no {MANIFEST}"
        raise InputError(f"{folder} {cause if folder.exists() else 'does not exist'}") from None
    except OSError as error:
        raise InputError(f"cannot read {folder / MANIFEST}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged, or regsim did not write it") from None
    if stored_format > FORMAT_VERSION:
        raise InputError(
            f"{folder} has format {stored_format}, from regsim {written_by}, and this regsim reads "
            f"up to format {FORMAT_VERSION}; upgrade regsim"
        )
    return checked(Manifest.model_validate, table, str(folder / MANIFEST))


def claim(folder: Folder, force: bool, resumable: bool = False) -> Path:
    """The real path of a folder that may be written, or else a refusal."""
    with writing(folder):
        path = Path(folder).expanduser().resolve()
        if Path.cwd().is_relative_to(path):
            raise InputError(f"out: {folder} is or holds the working directory; name a new folder")
        if path.exists() and not path.is_dir():
            raise InputError(f"out: {folder} is a file; name a folder")
        found = {entry.name for entry in path.iterdir()} if path.exists() else set()
    ours = {JOURNAL, f"{JOURNAL}-journal"}
    if MANIFEST in found:
        tables = read_manifest(path).tables
        ours |= {MANIFEST, REPORT, *(table_file(path, name).name for name in tables)}
    if foreign := sorted(found - ours):
        raise InputError(
            f"out: {folder} holds {foreign[0]!r}, which regsim did not write and will not delete; "
            "move it, or name another folder"
        )
    if found and not force and not (resumable and JOURNAL in found):
        what = "a result" if MANIFEST in found else "an unfinished sweep"
        raise InputError(f"out: {folder} already holds {what}; use --force to replace it")
    return path


@contextmanager
def staged(folder: Folder, force: bool) -> Iterator[Path]:
    """A hidden folder beside the target, which takes the target's place once all is written."""
    target = claim(folder, force)
    with writing(folder):
        target.parent.mkdir(parents=True, exist_ok=True)
        stem = f".{target.name[:100]}.{secrets.token_hex(4)}"
        draft, old = target.with_name(f"{stem}.partial"), target.with_name(f"{stem}.old")
        if target.exists():  # a read-only result is to be kept, so find that out first
            (target / stem).touch()
            (target / stem).unlink()
        draft.mkdir()
        try:
            yield draft
            if claim(target, force).exists():  # it may have changed while the work went on
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(old, ignore_errors=True)
