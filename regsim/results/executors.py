"""Start local processes, or join a Dask cluster. Each yields a `Pool`."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import loky

from regsim.errors import InputError, brief, needing
from regsim.results.fingerprints import regsim_fingerprint

PATIENCE = 20  # seconds for a scheduler to answer, or for a lost worker to be replaced
DASK_LOGS = ("distributed", "distributed.client", "tornado.application")
RESUMES = "with --out, the same command resumes from the finished points"


class Pool(NamedTuple):
    executor: Executor
    slots: int
    check: Callable[[], None] = lambda: None
    """Raises if the work that was sent can no longer come back."""


@contextmanager
def local_pool(workers: int) -> Iterator[Pool]:
    # Unlike the standard pool, loky needs no `__main__` guard, and it carries users' own kinds.
    executor = loky.ProcessPoolExecutor(
        workers,
        timeout=10,  # on Windows, this is what ends the workers of a killed sweep
        initializer=_serve,
        initargs=(os.getpid(),),
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        with ExitStack() as restore:
            # Workers inherit this, so Ctrl-C draws no traceback from one that is still loading.
            if threading.current_thread() is threading.main_thread():
                handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
                restore.callback(signal.signal, signal.SIGINT, handler)
            executor.submit(int)  # the first job starts them
        yield Pool(executor, workers)
    finally:
        executor.shutdown(kill_workers=True)


def _serve(sweep: int) -> None:
    """A worker leaves Ctrl-C to the sweep's process, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == sweep:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    with needing("cluster"):
        import distributed
    with ExitStack() as stack:
        # Dask logs a traceback at each step of a failure that gets one message here.
        for log in map(logging.getLogger, DASK_LOGS):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        try:
            distributed.comm.get_address_host_port(address)  # a client hangs on a malformed one
            client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"scheduler: cannot reach {address}: {error}") from None
        stack.enter_context(client)

        def ask(question: Callable[..., Any]) -> Any:
            try:
                return client.sync(question, callback_timeout=PATIENCE)
            except Exception:  # Dask has many errors for this, and one is a bare Exception
                raise InputError(f"scheduler: {address} has stopped answering; {RESUMES}") from None

        def threads(within: float, complaint: str) -> int:
            deadline = time.monotonic() + within
            while not (found := sum(ask(lambda: client.scheduler.ncores()).values())):
                if time.monotonic() > deadline:
                    raise InputError(f"scheduler: {complaint}")
                time.sleep(0.2)
            return found

        def check() -> None:
            threads(PATIENCE, f"{address} has lost its last worker; {RESUMES}")

        slots = threads(60, f"no worker has joined {address} in a minute")
        _check_code(client)
        # More workers may be on their way.
        yield Pool(client.get_executor(pure=False), max(slots, 8), check)


def _check_code(client: Any) -> None:
    """The scheduler needs regsim too, as it unpacks each task."""

    def fingerprint() -> str | None:  # nested, so that it travels whole to where regsim is missing
        try:
            from regsim.results.fingerprints import regsim_fingerprint
        except ImportError:
            return None
        return regsim_fingerprint()

    try:
        found = {"the scheduler": client.run_on_scheduler(fingerprint)}
        found |= {f"the worker {name}": each for name, each in client.run(fingerprint).items()}
    except Exception as error:
        raise InputError(f"scheduler: cannot check the cluster's regsim ({brief(error)})") from None
    for who, each in found.items():
        if each != regsim_fingerprint():
            raise InputError(
                f"scheduler: {who} does not have this regsim; install the same source there, and "
                "restart it"
            )
