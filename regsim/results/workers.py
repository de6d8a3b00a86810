"""Work through the tasks of a sweep: here, or shared out among workers."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from itertools import chain, islice

import loky

from regsim.errors import InputError, brief
from regsim.results.executors import RESUMES, Pool, cluster, local_pool
from regsim.results.fingerprints import regsim_fingerprint
from regsim.results.points import Part, point_rows
from regsim.scenario.scenario import Scenario

Tasks = Iterator[tuple[int, Scenario]]
Finished = Generator[list[Part], None, None]

WORTH_SHARING = 6.0  # seconds; less work than this is over before processes have repaid their start
PARCEL = 0.25  # seconds of quick tasks that travel together, which is all that a kill can lose


def finish(
    tasks: Tasks, count: int, exact: bool, workers: int | None, scheduler: str | None
) -> Finished:
    """The rows of `count` tasks, a few tasks at a time, as they come."""
    processes, spent = min(workers or loky.cpu_count(), count), 0.0
    for done, (task, scenario) in enumerate(tasks):
        pace = max(_least_seconds(scenario, exact), spent / max(done - 1, 1))
        worthwhile = workers is not None or pace * (count - done) > WORTH_SHARING
        if scheduler or (processes > 1 and worthwhile):
            with cluster(scheduler) if scheduler else local_pool(processes) as pool:
                yield from _shared_out(chain([(task, scenario)], tasks), exact, pool)
        else:
            parts, seconds = _work([(task, scenario)], exact, regsim_fingerprint())
            spent += seconds if done else 0  # the first task's time is mostly spent on loading
            yield parts


def _least_seconds(scenario: Scenario, exact: bool) -> float:
    """Roughly what a task must cost, before any has been timed."""
    return 0.004 + (0 if exact else 2e-6 * scenario.rounds * scenario.sponsor_count)


def _shared_out(tasks: Tasks, exact: bool, pool: Pool) -> Finished:
    """Only a few parcels for each slot are in flight, so memory does not grow with the sweep."""
    running: set[Future[tuple[list[Part], float]]] = set()
    size = 1
    while True:
        while len(running) < 2 * pool.slots and (parcel := list(islice(tasks, size))):
            with _reporting_loss(pool):
                running.add(pool.executor.submit(_work, parcel, exact, regsim_fingerprint()))
        if not running:
            return
        done, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
        if not done:
            pool.check()
        for future in done:
            with _reporting_loss(pool):
                parts, seconds = future.result()
            size = max(min(2 * size, round(PARCEL * len(parts) / seconds)), 1)
            yield parts


@contextmanager
def _reporting_loss(pool: Pool) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a point's own faults come back as rows
        pool.check()
        raise InputError(f"a worker failed or was lost ({brief(error)}); {RESUMES}") from error


def _work(
    parcel: list[tuple[int, Scenario]], exact: bool, fingerprint: str
) -> tuple[list[Part], float]:
    if fingerprint != regsim_fingerprint():  # a worker may join after the cluster was checked
        raise InputError("it has another regsim")
    started = time.perf_counter()
    parts = [(task, point_rows(scenario, exact)) for task, scenario in parcel]
    return parts, time.perf_counter() - started
