"""Start local processes, or join a Dask cluster. Each yields an executor and its slots."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager

import loky

from regsim.errors import InputError, needing


@contextmanager
def local_pool(workers: int) -> Iterator[tuple[Executor, int]]:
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
        yield executor, workers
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
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    with needing("cluster"):
        import distributed
    try:
        distributed.comm.get_address_host_port(address)  # a client would hang on a malformed one
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"scheduler: cannot reach {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError(f"scheduler: no worker has joined {address} in a minute") from None
        # More workers may be on their way.
        yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 8)
