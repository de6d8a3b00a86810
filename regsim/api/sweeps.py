"""Solve or simulate a scenario at every combination of some of its settings."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from regsim.errors import InputError
from regsim.results import points
from regsim.results.fingerprints import kind_fingerprint, regsim_fingerprint
from regsim.results.folders import Folder, claim, holds_result, load
from regsim.results.grid import Grid
from regsim.results.journal import Journal, open_journal
from regsim.results.limits import check_size
from regsim.results.plain import plain
from regsim.results.progress import progress_bar
from regsim.results.result import Manifest, Result
from regsim.results.sinks import open_sink
from regsim.results.workers import finish
from regsim.scenario.files import ScenarioLike
from regsim.trials.schema import Model, Whole, users_kinds
from regsim.views.findings import sweep_caveats, sweep_findings


class Settings(Model):
    exact: bool = False
    replicates: Annotated[int, Field(ge=1), Whole] = 1
    workers: Annotated[int, Field(ge=1, le=512), Whole] | None = None
    scheduler: Annotated[str, Field(min_length=1)] | None = None


def sweep(
    scenario: ScenarioLike,
    vary: Mapping[str, Iterable[Any]],
    *,
    exact: bool = False,
    replicates: int = 1,
    out: Folder | None = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """A row for each point, replicate and policy. `vary` maps dotted scenario keys to values.

    With `exact` each point is solved, and otherwise simulated. The work goes to `workers` local
    processes (by default, all cores), or to the Dask cluster at `scheduler`. With `out`, the same
    call resumes an interrupted sweep, and `force` starts afresh.
    """
    settings = {
        "exact": exact,
        "replicates": replicates,
        "workers": workers,
        "scheduler": scheduler,
    }
    return swept(scenario, vary, Settings.parse(settings), out, force, progress).points


def swept(
    scenario: ScenarioLike,
    vary: Mapping[str, Iterable[Any]],
    settings: Settings,
    out: Folder | None,
    force: bool,
    progress: bool,
) -> Result:
    if settings.exact and settings.replicates > 1:
        raise InputError("replicates: an exact sweep has nothing to replicate")
    if settings.workers and settings.scheduler:
        raise InputError("workers: a cluster brings its own; give workers or scheduler, not both")
    grid = Grid(scenario, vary, settings.replicates)
    how = {"vary": plain(grid.values), "exact": settings.exact, "replicates": settings.replicates}
    how["regsim_fingerprint"] = regsim_fingerprint()
    request = Manifest(kind="sweep", scenario=plain(grid.base), sweep=how)
    text = request.model_dump_json()
    own_kinds = [kind for kind in users_kinds() if f'"{kind.kind}"' in text]
    if out is not None:
        # A user's own kind may read what no fingerprint covers, such as a file.
        if not force and not own_kinds and (earlier := _already_done(out, request)):
            if progress:
                print(
                    f"{out} already holds this sweep; --force computes it again.", file=sys.stderr
                )
            return earlier
        claim(out, force, resumable=True)
    with progress_bar(grid.points, "points checked", progress) as bar:
        for task in grid.extremes_first().tolist():
            grid.scenario(task, check=None if settings.exact else check_size)
            bar.update()

    code = {"regsim": f"{request.regsim_version} {regsim_fingerprint()}"}
    code |= {f"the kind {kind.kind!r}": kind_fingerprint(kind) for kind in own_kinds}
    with open_sink(out, force, resumable=True) as sink:
        with open_journal(sink.folder, text, code, force) as journal:
            _complete(grid, journal, settings, progress)
            table = _table(grid, journal)
        sink.put("points", table)
        words = {"findings": sweep_findings(table), "caveats": sweep_caveats(table)}
        sink.finish(request.model_copy(update=words))
    return sink.result()


def _already_done(out: Folder, request: Manifest) -> Result | None:
    asked = {"kind", "scenario", "sweep", "regsim_version"}
    if not holds_result(out):
        return None
    text = request.model_dump_json(include=asked)
    earlier = load(out)
    return earlier if earlier.manifest.model_dump_json(include=asked) == text else None


def _complete(grid: Grid, journal: Journal, settings: Settings, progress: bool) -> None:
    done = journal.finished()
    left = [task for task in grid.order().tolist() if task not in done]
    if done and progress:
        print(f"Resuming: {len(done):,} of {grid.tasks:,} are done.", file=sys.stderr)
    tasks = ((task, grid.scenario(task)) for task in left)
    parcels = finish(tasks, len(left), settings.exact, settings.workers, settings.scheduler)
    unit = "points" if settings.replicates == 1 else "simulations"
    with progress_bar(grid.tasks, unit, progress, len(done)) as bar, closing(parcels):
        for parts in parcels:
            journal.record(parts)
            bar.update(len(parts))


def _table(grid: Grid, journal: Journal) -> pd.DataFrame:
    frames = []
    for some in journal.read():
        tasks = np.array([task for task, rows in some for _ in rows])
        results = pd.DataFrame([row for _, rows in some for row in rows])
        frames.append(pd.concat([grid.labels(tasks), results], axis=1))
    table = pd.concat(frames, ignore_index=True)
    # These columns exist whether or not any point failed, or any succeeded.
    leading = [*grid.labels(np.zeros(0, np.int64)).columns, "policy", *points.MEASURES]
    others = [name for name in table.columns if name not in (*leading, "error")]
    table = table.reindex(columns=[*leading, *others, "error"])
    # Without a type of their own, these would be objects wherever a point failed.
    flags = [
        name for name in ("condition_holds", "proven") if name in table and table[name].hasnans
    ]
    return table.astype(dict.fromkeys(flags, "boolean") | {"policy": "category", "error": "string"})
