"""Solve or simulate a scenario at every combination of some of its settings."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from regsim.errors import InputError
from regsim.results import points, pooling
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
    call resumes an interrupted sweep.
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
    request = Manifest(kind="sweep", scenario=plain(grid.base), sweep=how)
    if out is not None and not force and (earlier := _already_done(out, request)):
        if progress:
            print(f"{out} already holds this sweep; --force computes it again.", file=sys.stderr)
        return earlier
    folder = None if out is None else claim(out, force, resumable=True)
    with progress_bar(grid.points, "points checked", progress) as bar:
        for task in range(0, grid.tasks, settings.replicates):
            grid.scenario(task, check=None if settings.exact else check_size)
            bar.update()

    with open_journal(folder, request.model_dump_json(), force) as journal:
        _complete(grid, journal, settings, progress)
        table = _table(grid, journal)
    with open_sink(out, force=True) as sink:
        sink.put("points", table)
        words = {"findings": pooling.findings(table), "caveats": pooling.caveats(table)}
        sink.finish(request.model_copy(update=words))
    return sink.result()


def _already_done(out: Folder, request: Manifest) -> Result | None:
    asked = {"kind", "scenario", "sweep", "regsim_version"}
    text = request.model_dump_json(include=asked)
    # The manifest holds only the name of a user's own kind, whose code may since have changed.
    if not holds_result(out) or any(f'"{name}"' in text for name in users_kinds()):
        return None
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
        figures = pd.DataFrame([row for _, rows in some for row in rows])
        frames.append(pd.concat([grid.labels(tasks), figures], axis=1))
    table = pd.concat(frames, ignore_index=True)
    # These columns exist whether or not any point failed, or any succeeded.
    leading = [*grid.labels(np.zeros(0, np.int64)).columns, "policy", *points.FIGURES]
    others = [name for name in table.columns if name not in (*leading, "error")]
    table = table.reindex(columns=[*leading, *others, "error"])
    # Without a type of their own, these would be objects wherever a point failed.
    flags = [
        name for name in ("condition_holds", "proven") if name in table and table[name].hasnans
    ]
    return table.astype(dict.fromkeys(flags, "boolean") | {"policy": "category", "error": "string"})
