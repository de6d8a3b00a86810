"""What a regulator announces: a policy's name, or a threshold for every design."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import PlainSerializer, PlainValidator

from regsim.errors import InputError
from regsim.trials.schema import validator
from regsim.trials.thresholds import ThresholdLike

T = TypeVar("T")

CONSTANT_POLICIES = ("naive", "ban", "uniform", "optimal")
SCHEDULE_POLICIES = ("blind", "tailored")
RESERVED_NAMES = (*CONSTANT_POLICIES, *SCHEDULE_POLICIES, "informed", "own")

Thresholds = tuple[ThresholdLike, ...]
"""One threshold for each design, in the scenario's order."""

_table_of_thresholds = validator(dict[str, ThresholdLike])


def _policy(value: Any) -> str | dict[str, ThresholdLike]:
    if isinstance(value, Mapping):
        return _table_of_thresholds(value)
    if not isinstance(value, str):
        raise InputError(f"should be a policy's name or a table of every design, not {value!r}")
    return value


Policy = Annotated[
    str | dict[str, ThresholdLike], PlainValidator(_policy), PlainSerializer(lambda policy: policy)
]


def replaced(thresholds: tuple[T, ...], design: int, threshold: T) -> tuple[T, ...]:
    return (*thresholds[:design], threshold, *thresholds[design + 1 :])
