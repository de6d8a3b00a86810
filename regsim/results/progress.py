"""A progress bar on standard error, which appears only when the work turns out to be long."""

from typing import Any

from tqdm import tqdm


def progress_bar(total: int | None, unit: str, shown: bool, done: int = 0) -> "tqdm[Any]":
    return tqdm(
        total=total, initial=done, unit=f" {unit}", disable=not shown, delay=2, mininterval=0.5,
        leave=False,
    )  # fmt: skip
