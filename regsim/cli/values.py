"""The values of `--vary`."""

import math
from decimal import Decimal
from typing import Any

from regsim.errors import InputError
from regsim.results.limits import MOST_TASKS
from regsim.scenario.files import parse_value


def parse_values(text: str) -> list[Any]:
    """A list such as "70,100,150", in which "1:4:0.5" is a range that includes both ends."""
    if any(mark in text for mark in "{[\"'"):  # commas may then lie within a value
        return parse_value(f"[{text}]")
    items = [item for item in text.split(",") if item.strip()]
    return [
        each for item in items for each in (_range(item) if ":" in item else [parse_value(item)])
    ]


def _range(text: str) -> list[Any]:
    try:
        start, stop, step = parts = [Decimal(part) for part in text.split(":")]
        length = math.floor((stop - start) / step) + 1
        kind = int if all(part % 1 == 0 for part in parts) else float
    except (ArithmeticError, ValueError):
        raise InputError(f"{text!r} should be START:STOP:STEP, with a step other than 0") from None
    if length < 1:
        raise InputError(f"{text!r} gives no values, because its step leads away from STOP")
    if length > MOST_TASKS:
        raise InputError(f"{text!r} gives more than the limit of {MOST_TASKS:,} values")
    return [kind(start + step * index) for index in range(length)]
