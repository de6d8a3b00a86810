"""A progress bar on standard error, which appears only when the work turns out to be long."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from tqdm import tqdm


def progress_bar(total: int | None, unit: str, shown: bool, done: int = 0) -> "tqdm[Any]":
    return tqdm(
        total=total, initial=done, unit=f" {unit}", disable=not shown, delay=2, mininterval=0.5,
        leave=False,
    )  # fmt: skip


@contextmanager
def time_shown(doing: str) -> Iterator[None]:
    """The same for work that has no steps to count: the time so far."""
    done = Event()

    def show() -> None:
        with tqdm(desc=doing, bar_format="{desc} [{elapsed}]", delay=2, leave=False) as line:
            while not done.wait(0.25):
                line.update()

    clock = Thread(target=show, daemon=True)
    clock.start()
    try:
        yield
    finally:
        done.set()
        clock.join()
