"""Share work between cores. Threads will do, as kernels release the interpreter's lock."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")


def on_all_cores(work: Callable[[Job], Answer], jobs: Iterable[Job]) -> Iterator[Answer]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
        yield from threads.map(work, jobs)
