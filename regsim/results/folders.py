"""Result folders: opening one, and whether one may be written. Only regsim's files are replaced."""

import json
import os
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from regsim.errors import InputError, writing
from regsim.outputs import check_writable, real_path
from regsim.results.migrations import migrated
from regsim.results.result import FORMAT_VERSION, Manifest, Result
from regsim.text import expanded
from regsim.trials.schema import checked

MANIFEST, REPORT, JOURNAL = "manifest.json", "report.html", "unfinished-sweep.sqlite"
JOURNAL_FILES = (JOURNAL, f"{JOURNAL}-journal")
FILE_MANAGERS_NOTES = (".DS_Store", "Thumbs.db", "desktop.ini", ".directory")

Folder = str | PathLike[str]


def table_file(folder: Path, name: str) -> Path:
    return folder / f"{Path(name).name}.parquet"


def _located(folder: Folder) -> Path:
    return expanded(folder).absolute()


def load(folder: Folder) -> Result:
    """Open a folder that `run`, `compare` or `sweep` wrote."""
    path = _located(folder)
    manifest = read_manifest(path)
    sources = {}
    for name in manifest.tables:
        file = table_file(path, name)
        if not file.is_file():
            raise InputError(f"{folder} is incomplete: {file.name} is missing")
        sources[name] = partial(_read_table, file, _version(file))
    return Result(manifest, sources)


def _version(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _read_table(file: Path, version: tuple[int, int, int]) -> pd.DataFrame:
    try:
        if _version(file) != version:  # or one result would pass off another's table as its own
            raise InputError(
                f"{file} has been replaced since this result was opened; load it again"
            )
        # pandas lends Arrow's threads a Python file, which can abort a script that then ends.
        with pq.ParquetFile(file) as stored:
            return stored.read().to_pandas()
    except (OSError, pa.ArrowException) as error:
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
    except (ValueError, KeyError, TypeError, OverflowError):
        raise InputError(f"{folder / MANIFEST} is damaged, or regsim did not write it") from None
    if stored_format > FORMAT_VERSION:
        raise InputError(
            f"{folder} has format {stored_format}, from regsim {written_by}, and this regsim reads "
            f"up to format {FORMAT_VERSION}; upgrade regsim"
        )
    manifest = checked(Manifest.model_validate, table, str(folder / MANIFEST))
    return migrated(manifest)


def holds_result(folder: Folder) -> bool:
    """Whether a result is there, and no sweep has set out to replace it."""
    path = _located(folder)
    with writing(folder):
        return (path / MANIFEST).exists() and not (path / JOURNAL).exists()


def claim(folder: Folder, force: bool, resumable: bool = False) -> Path:
    """The real path of a folder that may be written, or else a refusal."""
    with writing(folder):
        path = real_path(_located(folder))
        if Path.cwd().is_relative_to(path):
            raise InputError(f"out: {folder} is or holds the working directory; name a new folder")
        if os.path.ismount(path):  # it cannot be renamed, so it could not appear whole
            raise InputError(f"out: {folder} is a mount point; name a folder inside it")
        if path.exists() and not path.is_dir():
            raise InputError(f"out: {folder} is a file; name a folder")
        found = names_in(path) if path.exists() else set()
        if foreign := sorted(found - _own_files(path)):
            raise InputError(
                f"out: {folder} holds {foreign[0]!r}, which regsim did not write and will not "
                "delete; move it, or name another folder"
            )
        check_writable(path, folder)
    if found and not force and not (resumable and JOURNAL in found):
        what = "a result" if MANIFEST in found else "an unfinished sweep"
        raise InputError(f"out: {folder} already holds {what}; use --force to replace it")
    return path


def names_in(folder: Path) -> set[str]:
    """What a folder holds, apart from what a file manager leaves on merely showing it."""
    names = {entry.name for entry in folder.iterdir()}
    companions = {f"._{name}" for name in names}  # macOS adds these on other systems' disks
    return names - companions - set(FILE_MANAGERS_NOTES)


def _own_files(folder: Path) -> set[str]:
    files = [folder / name for name in JOURNAL_FILES]
    if (folder / MANIFEST).exists():
        files += [folder / MANIFEST, *(table_file(folder, t) for t in read_manifest(folder).tables)]
        if is_report(folder / REPORT):
            files.append(folder / REPORT)
    return {file.name for file in files if file.is_file() and not file.is_symlink()}


def is_report(page: Path) -> bool:
    """Whether regsim wrote this page, to judge by its footer."""
    return page.is_file() and b"Made with regsim" in page.read_bytes()
