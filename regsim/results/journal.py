"""The finished parts of a sweep, kept on disk so that it can resume and its memory stays flat."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from regsim.errors import InputError, writing
from regsim.results.folders import JOURNAL, JOURNAL_FILES
from regsim.results.points import Part


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def finished(self) -> set[int]:
        return {task for (task,) in self._database.execute("SELECT task FROM parts")}

    def record(self, parts: list[Part]) -> None:
        with self._database:
            self._database.execute("BEGIN")
            texts = ((task, json.dumps(rows)) for task, rows in parts)
            self._database.executemany("INSERT INTO parts VALUES (?, ?)", texts)

    def read(self) -> Iterator[list[Part]]:
        """Every task and its rows, in order, a few hundred at a time."""
        cursor = self._database.execute("SELECT task, rows FROM parts ORDER BY task")
        while some := cursor.fetchmany(500):
            yield [(task, json.loads(rows)) for task, rows in some]


@contextmanager
def open_journal(
    folder: Path | None, request: str, code: dict[str, str], force: bool
) -> Iterator[Journal]:
    """The journal in a folder that the caller holds, or a temporary one. `force` starts afresh.

    `code` has a fingerprint for each piece of code that the rows depend on.
    """
    if folder:
        with writing(folder):
            folder.mkdir(exist_ok=True)
            if force:
                for name in JOURNAL_FILES:
                    (folder / name).unlink(missing_ok=True)
    try:
        path = folder / JOURNAL if folder else ""
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            # A killed process loses nothing without syncing.
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS code (name TEXT, fingerprint TEXT);"
                "CREATE TABLE IF NOT EXISTS parts (task INTEGER PRIMARY KEY, rows TEXT);"
            )
            wanted = code | {"the request": request}
            if earlier := dict(database.execute("SELECT name, fingerprint FROM code")):
                _check_same([name for name in wanted if earlier.get(name) != wanted[name]], folder)
            else:
                database.executemany("INSERT INTO code VALUES (?, ?)", wanted.items())
            database.execute("COMMIT")
            yield Journal(database)
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot write {folder or 'a temporary file'}: {error}") from None
    except (sqlite3.DatabaseError, json.JSONDecodeError):
        raise InputError(
            f"out: the unfinished sweep in {folder} is damaged; use --force to start again"
        ) from None


def _check_same(changed: list[str], folder: Path | None) -> None:
    # Another regsim may word the same request otherwise.
    if "the request" in changed and "regsim" not in changed:
        raise InputError(
            f"out: {folder} holds a different sweep, unfinished; finish it, name another folder, "
            "or use --force to discard it"
        )
    if changed:
        raise InputError(
            f"out: the code of {changed[0]} has changed since the sweep in {folder} began; use "
            "--force to start again"
        )
