"""Where tables go as they are made: to memory, or straight to a folder."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from regsim.results.drafts import Draft, staged
from regsim.results.folders import MANIFEST, Folder, load, table_file
from regsim.results.result import Manifest, Result


class Sink:
    """Keeps tables in memory."""

    folder: Path | None = None

    def __init__(self) -> None:
        self._parts: dict[str, list[pa.Table]] = defaultdict(list)

    def append(self, name: str, rows: pa.Table) -> None:
        self._parts[name].append(rows)

    def put(self, name: str, frame: pd.DataFrame) -> None:
        self.append(name, pa.Table.from_pandas(frame))

    def finish(self, manifest: Manifest) -> None:
        self.manifest = manifest.model_copy(update={"tables": list(self._parts)})

    def result(self) -> Result:
        tables = {name: pa.concat_tables(parts) for name, parts in self._parts.items()}
        return Result(self.manifest, {name: t.to_pandas for name, t in tables.items()})


class FolderSink(Sink):
    def __init__(self, draft: Draft, files: ExitStack) -> None:
        self.folder: Path = draft.target
        self._draft, self._files = draft.path, files
        self._writers: dict[str, pq.ParquetWriter] = {}

    def append(self, name: str, rows: pa.Table) -> None:
        if name not in self._writers:
            writer = pq.ParquetWriter(table_file(self._draft, name), rows.schema)
            self._writers[name] = self._files.enter_context(writer)
        self._writers[name].write_table(rows)

    def finish(self, manifest: Manifest) -> None:
        self._files.close()  # the manifest vouches for the tables, so it comes last
        manifest = manifest.model_copy(update={"tables": list(self._writers)})
        (self._draft / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")

    def result(self) -> Result:
        return load(self.folder)


@contextmanager
def open_sink(out: Folder | None, force: bool, resumable: bool = False) -> Iterator[Sink]:
    """Call `finish` inside the block, and `result` after it."""
    if out is None:
        yield Sink()
    else:
        with staged(out, force, resumable) as draft, ExitStack() as files:
            yield FolderSink(draft, files)
