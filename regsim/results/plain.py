"""Results as JSON. Keys match the Python names, and infinity is written "inf"."""

import dataclasses
import json
import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from regsim.scenario.files import as_table
from regsim.trials.schema import Model


def plain(value: Any) -> Any:
    """A copy made of what JSON can hold. A figure that does not exist becomes null."""
    if isinstance(value, Model):
        value = as_table(value)
    elif dataclasses.is_dataclass(value):
        public = (field.name for field in dataclasses.fields(value) if field.name[0] != "_")
        value = {name: getattr(value, name) for name in public}
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif isinstance(value, Fraction | Decimal):
        value = float(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def as_json(value: Any) -> str:
    return json.dumps(plain(value), indent=2, allow_nan=False)
