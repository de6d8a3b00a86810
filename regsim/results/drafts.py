"""One writer at a time fills a hidden draft, which then takes a result folder's place whole."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import filelock

from regsim.errors import InputError, writing
from regsim.results.folders import MANIFEST, Folder, claim, names_in


class Draft(NamedTuple):
    path: Path
    target: Path

    @property
    def old(self) -> Path:
        """Where the earlier result waits while the draft takes its place."""
        return self.path.with_suffix(".old")


@contextmanager
def staged(folder: Folder, force: bool, resumable: bool = False) -> Iterator[Draft]:
    """Hold a folder against other writers, and replace it with the draft if all goes well."""
    target = claim(folder, force, resumable)
    # The name is cut to leave room, and the checksum keeps long names apart.
    checksum = zlib.crc32(ascii(target.name.casefold()).encode())
    draft = Draft(target.with_name(f".{target.name[:50]}.{checksum:08x}.partial"), target)
    with writing(folder):
        target.parent.mkdir(parents=True, exist_ok=True)
        _clear_abandoned_drafts(target.parent)
        with _locked(draft.path, folder):
            _tidy_up(draft)
            claim(folder, force, resumable)  # another writer may just have finished
            earlier = _written_at(target)
            try:
                draft.path.mkdir()
                yield draft
                try:
                    _replace(folder, draft, earlier)
                except InputError as error:
                    kept = _keep(draft.path, target)
                    raise InputError(f"{error}. The new result is kept in {kept}") from None
            finally:
                _tidy_up(draft)


def _replace(folder: Folder, draft: Draft, earlier: int | None) -> None:
    """Other programs heed no lock, so the folder may have changed while the work went on."""
    with writing(folder):
        claim(draft.target, force=True)
        if _written_at(draft.target) not in (earlier, None):
            raise InputError(f"out: another result has appeared in {folder}")
        if draft.target.exists():
            draft.target.rename(draft.old)
        draft.path.rename(draft.target)


@contextmanager
def _locked(draft: Path, shown: Folder) -> Iterator[None]:
    """The system frees the lock when its process ends, however that happens."""
    file = draft.with_suffix(".lock")
    try:
        held = filelock.FileLock(file).acquire(timeout=0.1)
    except filelock.Timeout:
        raise InputError(
            f"out: another run or sweep is writing to {shown}; wait for it, or name another folder"
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release instead
                file.unlink()


def _clear_abandoned_drafts(parent: Path) -> None:
    """A draft that nobody holds was left by a killed run."""
    for draft in parent.glob(f".*.{'[0-9a-f]' * 8}.partial"):
        with suppress(InputError, OSError), _locked(draft, draft):
            if all(name == MANIFEST or name.endswith(".parquet") for name in names_in(draft)):
                shutil.rmtree(draft)


def _tidy_up(draft: Draft) -> None:
    if draft.old.exists() and not draft.target.exists():  # stopped between the two renames
        draft.old.rename(draft.target)
    shutil.rmtree(draft.path, ignore_errors=True)
    shutil.rmtree(draft.old, ignore_errors=True)


def _written_at(target: Path) -> int | None:
    manifest = target / MANIFEST
    return manifest.stat().st_mtime_ns if manifest.exists() else None


def _keep(draft: Path, target: Path) -> Path:
    names = (target.with_name(f"{target.name[:200]}-{number}") for number in count(2))
    return draft.rename(next(name for name in names if not name.exists() and not name.is_symlink()))
