"""The finished parts of a sweep, kept on disk so that it can resume and its memory stays flat."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from regsim.errors import InputError, writing
from regsim.results.folders import JOURNAL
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
def open_journal(folder: Path | None, request: str, force: bool) -> Iterator[Journal]:
    """The journal of `request` in a folder, or a temporary one. `force` drops another request's."""
    with writing(folder):
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
    try:
        path = folder / JOURNAL if folder else ""
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            # The lock keeps a second sweep out. A killed process loses nothing without syncing.
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS request (text TEXT);"
                "CREATE TABLE IF NOT EXISTS parts (task INTEGER PRIMARY KEY, rows TEXT);"
            )
            earlier = database.execute("SELECT text FROM request").fetchone()
            if earlier != (request,):
                if earlier and not force:
                    raise InputError(
                        f"out: {folder} holds a different sweep, unfinished; finish it, name "
                        "another folder, or use --force to discard it"
                    )
                database.execute("DELETE FROM parts")
                database.execute("DELETE FROM request")
                database.execute("INSERT INTO request VALUES (?)", (request,))
            database.execute("COMMIT")
            yield Journal(database)
    except sqlite3.Error as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        cause = "another sweep is running there" if busy else error
        raise InputError(f"cannot write {folder or 'a temporary file'}: {cause}") from None
