"""Progress on standard error, which appears only when the work turns out to be long."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Event, Thread
from typing import Any

from tqdm import tqdm


@contextmanager
def _shown(**options: Any) -> Iterator["tqdm[Any]"]:
    """Its clock runs on through a long step."""
    finished = Event()
    with tqdm(delay=2, mininterval=0.5, miniters=0, smoothing=0, leave=False, **options) as bar:

        def keep_time() -> None:
            while not finished.wait(0.25):
                bar.update(0)

        clock = Thread(target=keep_time, daemon=True)
        clock.start()
        try:
            yield bar
        finally:
            finished.set()
            clock.join()


def progress_bar(
    total: int | None, unit: str, shown: bool, done: int = 0
) -> "AbstractContextManager[tqdm[Any]]":
    counted = "{n:,}{unit} [{elapsed}]" if total is None else None
    return _shown(total=total, initial=done, unit=f" {unit}", disable=not shown, bar_format=counted)


def time_shown(doing: str) -> "AbstractContextManager[tqdm[Any]]":
    """For work that has no steps to count."""
    return _shown(desc=doing, bar_format="{desc} [{elapsed}]")
