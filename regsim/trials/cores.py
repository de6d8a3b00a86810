"""Share work between cores. Threads will do, as kernels release the interpreter's lock."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

_ROWS_AT_ONCE = 48

Job = TypeVar("Job")
Answer = TypeVar("Answer")


def on_all_cores(work: Callable[[Job], Answer], jobs: Iterable[Job]) -> Iterator[Answer]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
        yield from threads.map(work, jobs)


def by_rows(work: Callable[..., tuple[np.ndarray, ...]], *tables: np.ndarray) -> list[np.ndarray]:
    """`work(*tables)`, where each row of the answers depends on that row of the tables alone."""
    if len(tables[0]) <= _ROWS_AT_ONCE:
        return list(work(*tables))
    starts = range(0, len(tables[0]), _ROWS_AT_ONCE)
    parts = [[table[start : start + _ROWS_AT_ONCE] for table in tables] for start in starts]
    answers = on_all_cores(lambda part: work(*part), parts)
    return [np.concatenate(each) for each in zip(*answers, strict=True)]
