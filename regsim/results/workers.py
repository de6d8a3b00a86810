"""Run the points of a sweep here, in local processes, or on a Dask cluster."""

import signal
import time
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from itertools import chain, islice

import loky

from regsim.errors import InputError, needing
from regsim.game.scenario import Scenario
from regsim.results.points import Row, point_rows

Tasks = Iterator[tuple[int, Scenario]]
Finished = Generator[tuple[int, list[Row]], None, None]
Parcel = tuple[list[tuple[int, list[Row]]], float]

START_UP = 1.5  # seconds; work that is over sooner is not worth starting processes for
LONG_TASK = 300_000  # drugs; one simulation of this many is already worth it


def finish(tasks: Tasks, exact: bool, workers: int | None, scheduler: str | None) -> Finished:
    """Each task's number and rows, as they come."""
    started = time.monotonic()
    for task, scenario in tasks:
        short = exact or scenario.rounds * scenario.sponsor_count < LONG_TASK
        early = workers is None and short and time.monotonic() - started < START_UP
        if scheduler is None and (early or (workers or loky.cpu_count()) == 1):
            yield task, point_rows(scenario, exact)
        else:
            with _cluster(scheduler) if scheduler else _processes(workers) as (executor, slots):
                yield from _shared_out(chain([(task, scenario)], tasks), exact, executor, slots)


def _shared_out(tasks: Tasks, exact: bool, executor: Executor, slots: int) -> Finished:
    """Only a few parcels for each slot are in flight, so memory does not grow with the sweep.

    Quick tasks travel in parcels of about a quarter of a second, which is all that a kill can lose.
    """
    running: set[Future[Parcel]] = set()
    size = 1
    while True:
        while len(running) < 2 * slots and (parcel := list(islice(tasks, size))):
            running.add(executor.submit(_work, parcel, exact))
        if not running:
            return
        done, running = wait(running, return_when=FIRST_COMPLETED)
        for future in done:
            try:
                finished, seconds = future.result()
            except Exception as error:  # a point's own faults come back as rows
                raise InputError(
                    f"a worker was lost ({type(error).__name__}); with --out, the same command "
                    "resumes from the finished points"
                ) from error
            size = max(min(2 * size, round(0.25 * len(finished) / seconds)), 1)
            yield from finished


def _work(parcel: list[tuple[int, Scenario]], exact: bool) -> Parcel:
    started = time.perf_counter()
    finished = [(task, point_rows(scenario, exact)) for task, scenario in parcel]
    return finished, time.perf_counter() - started


@contextmanager
def _processes(workers: int | None) -> Iterator[tuple[Executor, int]]:
    # Unlike the standard pool, loky needs no `__main__` guard, and it carries users' own kinds.
    workers = workers or loky.cpu_count()
    executor = loky.ProcessPoolExecutor(
        workers,
        timeout=10,  # so that workers do not outlive a killed sweep
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        yield executor, workers
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    with needing("cluster"):
        from distributed import Client
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"scheduler: cannot reach {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError(f"scheduler: no worker has joined {address} in a minute") from None
        yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 8)
