"""The points of a sweep: every combination of the varied values, each with its replicates."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from regsim.errors import InputError, naming
from regsim.results.limits import MOST_TASKS
from regsim.results.plain import plain
from regsim.scenario.files import ScenarioLike, read_scenario, settings_text
from regsim.scenario.scenario import Scenario
from regsim.trials.arrays import Ints
from regsim.trials.randomness import Purpose, stream
from regsim.trials.schema import number

# A trial's characteristics depend on these tables alone.
TRIAL_TABLES = ("endpoint", "designs", "truth")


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
        self._columns = {key: _column(values) for key, values in self.values.items()}

    def order(self) -> Ints:
        """The tasks, arranged so that those with the same trials come together and share work."""
        keys = [key.split(".")[0] not in TRIAL_TABLES for key in self.values]
        axes = [*np.argsort(keys, kind="stable"), len(keys)]
        return np.arange(self.tasks).reshape(*self.shape, -1).transpose(axes).ravel()

    def extremes_first(self) -> Ints:
        """Each point's first task, in the order that finds a faulty point soonest.

        A limit is passed at a corner of the grid, and a bad value is met along an edge.
        """
        indices = np.unravel_index(np.arange(self.points), self.shape)
        inner_keys = np.zeros(self.points, np.int64)
        for column, index in zip(self._columns.values(), indices, strict=True):
            ends = [0, len(column) - 1]
            if column.dtype != object:
                ends += [int(column.argmin()), int(column.argmax())]
            inner_keys[~np.isin(index, ends)] += 1
        return np.argsort(inner_keys, kind="stable") * self.replicates

    def scenario(self, task: int, check: Callable[[Scenario], None] | None = None) -> Scenario:
        """A refusal, by the scenario's own rules or by `check`, names the point."""
        point, replicate = divmod(task, self.replicates)
        indices = zip(self.values.items(), np.unravel_index(point, self.shape), strict=True)
        changes = {key: values[index] for (key, values), index in indices}
        with naming(f"at {settings_text(changes, changes)}"):
            scenario = read_scenario(self.base, changes)
            if check:
                check(scenario)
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
    if not isinstance(key, str):
        raise InputError(f"vary: a key is text, such as 'stakes.loss_ratio', not {key!r}")
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"vary: {key} needs a list of values, not {values!r}")
    found = [
        value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        for value in islice(values, MOST_TASKS + 1)
    ]
    if len(found) > MOST_TASKS:
        raise InputError(f"vary: {key} has more than the limit of {MOST_TASKS:,} values")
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
        texts = [v if isinstance(v, str) else json.dumps(plain(v), default=str) for v in values]
        return np.array(texts, dtype=object)
