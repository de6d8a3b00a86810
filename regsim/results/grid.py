"""The points of a sweep: every combination of the varied values, each with its replicates."""

import json
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from regsim.errors import InputError, naming
from regsim.game.files import ScenarioLike, as_table, parse_value, read_scenario
from regsim.game.scenario import Scenario
from regsim.results.plain import plain
from regsim.results.pooling import settings_text
from regsim.trials.arrays import Ints
from regsim.trials.randomness import Purpose, stream
from regsim.trials.schema import number

MOST_TASKS = 200_000


def parse_values(text: str) -> list[Any]:
    """ "70,100,150", or "1:4:0.5" for a range that includes both ends."""
    if text.lstrip().startswith(("{", "[", '"', "'")):
        return parse_value(f"[{text}]")
    items = [item for item in text.split(",") if item.strip()]
    return [value for item in items for value in (_range(item) if ":" in item else [parse_value(item)])]


def _range(text: str) -> list[Any]:
    try:
        start, stop, step = parts = [Decimal(part) for part in text.split(":")]
        length = math.floor((stop - start) / step) + 1
    except (ArithmeticError, ValueError):
        raise InputError(f"{text!r} should be START:STOP:STEP, with a step other than 0") from None
    if not 1 <= length <= MOST_TASKS:
        raise InputError(f"{text!r} should give 1 to {MOST_TASKS:,} values, not {max(length, 0):,}")
    kind = int if all(part % 1 == 0 for part in parts) else float
    return [kind(start + step * index) for index in range(length)]


class Grid:
    """A *task* is one replicate of one point. The last key varies fastest."""

    def __init__(self, scenario: ScenarioLike, vary: Mapping[str, Any], replicates: int) -> None:
        if not isinstance(vary, Mapping) or not vary:
            raise InputError("vary: give at least one scenario key with its values")
        self.base, self.replicates = read_scenario(scenario), replicates
        self.values = {key: _listed(key, values) for key, values in vary.items()}
        self.shape = tuple(len(values) for values in self.values.values())
        self.points = math.prod(self.shape)
        self.tasks = self.points * replicates
        if self.tasks > MOST_TASKS:
            raise InputError(
                f"vary: points × replicates can be at most {MOST_TASKS:,}, not {self.tasks:,}"
            )
        self._table = as_table(self.base)
        self._columns = {key: _column(values) for key, values in self.values.items()}

    def scenario(self, task: int) -> Scenario:
        point, replicate = divmod(task, self.replicates)
        indices = zip(self.values.items(), np.unravel_index(point, self.shape), strict=True)
        changes = {key: values[index] for (key, values), index in indices}
        with naming(f"at {settings_text(changes, changes)}"):
            scenario = read_scenario(self._table, changes)
        if replicate == 0:  # the scenario's own seed, so that it repeats `compare`
            return scenario
        seed = int(stream(scenario.seed, Purpose.REPLICATE, replicate)) >> 1
        return scenario.model_copy(update={"seed": seed})

    def labels(self, tasks: Ints) -> pd.DataFrame:
        """The point, the varied values and the replicate of each task."""
        points, replicates = np.divmod(tasks, self.replicates)
        indices = zip(self._columns.items(), np.unravel_index(points, self.shape), strict=True)
        varied = {key: column[index] for (key, column), index in indices}
        return pd.DataFrame({"point": points} | varied | {"replicate": replicates + 1})


def _listed(key: str, values: Any) -> list[Any]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"vary: {key} needs a list of values, not {values!r}")
    found = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not found:
        raise InputError(f"vary: {key} has no values")
    return found


def _column(values: list[Any]) -> np.ndarray:
    """Numbers stay numbers. Anything else becomes text, which every reader of Parquet takes."""
    if len({type(value) for value in values}) == 1 and isinstance(values[0], int):
        return np.array(values)
    try:
        return np.array([number(value) for value in values])
    except InputError:
        texts = [value if isinstance(value, str) else json.dumps(plain(value)) for value in values]
        return np.array(texts, dtype=object)
