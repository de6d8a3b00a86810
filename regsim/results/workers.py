"""Work through the tasks of a sweep: here, or shared out among workers."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import chain, islice

import loky

from regsim.errors import InputError
from regsim.results.executors import cluster, local_pool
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
            with cluster(scheduler) if scheduler else local_pool(processes) as (executor, slots):
                yield from _shared_out(chain([(task, scenario)], tasks), exact, executor, slots)
        else:
            parts, seconds = _work([(task, scenario)], exact)
            spent += seconds if done else 0  # the first task's time is mostly spent on loading
            yield parts


def _least_seconds(scenario: Scenario, exact: bool) -> float:
    """Roughly what a task must cost, before any has been timed."""
    return 0.004 + (0 if exact else 2e-6 * scenario.rounds * scenario.sponsor_count)


def _shared_out(tasks: Tasks, exact: bool, executor: Executor, slots: int) -> Finished:
    """Only a few parcels for each slot are in flight, so memory does not grow with the sweep."""
    running: set[Future[tuple[list[Part], float]]] = set()
    size = 1
    while True:
        while len(running) < 2 * slots and (parcel := list(islice(tasks, size))):
            running.add(executor.submit(_work, parcel, exact))
        if not running:
            return
        done, running = wait(running, return_when=FIRST_COMPLETED)
        for future in done:
            try:
                parts, seconds = future.result()
            except Exception as error:  # a point's own faults come back as rows
                cause = f"{type(error).__name__}: {str(error).strip()}".splitlines()[0]
                raise InputError(
                    f"a worker failed or was lost ({cause}); with --out, the same command resumes "
                    "from the finished points"
                ) from error
            size = max(min(2 * size, round(PARCEL * len(parts) / seconds)), 1)
            yield parts


def _work(parcel: list[tuple[int, Scenario]], exact: bool) -> tuple[list[Part], float]:
    started = time.perf_counter()
    parts = [(task, point_rows(scenario, exact)) for task, scenario in parcel]
    return parts, time.perf_counter() - started
