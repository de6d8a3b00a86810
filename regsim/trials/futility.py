"""When a target design gives up. A plain number is a likelihood ratio, at every look.

Futility is non-binding: thresholds are worked out as if the trial never gave up.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from regsim.errors import InputError
from regsim.trials.alpha_rules import Gamma, Spending, SpendingFunction
from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import Region
from regsim.trials.endpoints import Binary, Endpoint
from regsim.trials.plan import AnalysisPlan
from regsim.trials.schema import Model, Number, Rate, validator
from regsim.trials.thresholds import Entries, by_look
from regsim.trials.ties import tie_margin


class Futility(Model):
    key: ClassVar[str]
    """The key by which a table names this kind."""

    @abstractmethod
    def hopeful(self, trial: AnalysisPlan, schedule: Ints, goal: Region) -> Region:
        """Where a trial does not give up, if it plans `schedule` and stops within `goal`."""

    def check_looks(self, interims: int) -> None:
        """Refuse a design with this many looks before its last."""

    def check_endpoint(self, endpoint: Endpoint) -> None:
        """Refuse an endpoint for which it has no meaning."""

    def first(self, interims: int) -> Self:
        """The rule for a trial that ends sooner."""
        return self

    def caveats(self, trial: AnalysisPlan) -> list[str]:
        return []


class _ByLook(Futility):
    """One cut for every interim look, or a list with an entry for each. -inf never gives up."""

    def cuts(self, trial: AnalysisPlan, schedule: Ints) -> Floats:
        """One for each of the trial's looks. Its last has none, nor has one that is unplanned."""
        planned = np.full(len(schedule), -np.inf)
        planned[:-1] = getattr(self, self.key)
        place = schedule.searchsorted(trial.looks).clip(max=len(schedule) - 1)
        return np.where(schedule[place] == trial.looks, planned[place], -np.inf)

    def check_looks(self, interims: int) -> None:
        if isinstance(entries := getattr(self, self.key), tuple) and len(entries) != interims:
            raise InputError(
                f"futility.{self.key} needs one entry for each look before the last: "
                f"{interims:,}, not {len(entries):,}"
            )

    def first(self, interims: int) -> Self:
        entries = getattr(self, self.key)
        if isinstance(entries, tuple):
            return self.but(**{self.key: entries[:interims] or -math.inf})
        return self


def _entries(annotation: Any) -> Any:
    return by_look(validator(annotation), never=-math.inf)


class LowZ(_ByLook):
    """Give up at a z of this or less, toward the better side. On counts it is the score."""

    z: Annotated[Entries, _entries(Number)]

    key = "z"

    def hopeful(self, trial: AnalysisPlan, schedule: Ints, goal: Region) -> Region:
        z = self.cuts(trial, schedule)
        if trial.statistic.has_ties:  # a result on the cut gives up
            z += 1e-8 + 2 * tie_margin(trial.looks)
        # Where both tails can win, only the middle is hopeless.
        both_win = trial.either and goal.lower.max() > -np.inf
        return trial.statistic.z_region(trial.looks, z, 2 if both_win else 1)


class FewSuccesses(_ByLook):
    """Give up at this many successes or fewer; where lower is better, at this many or more."""

    successes: Annotated[Entries, _entries(Annotated[Number, Field(ge=0, multiple_of=1)])]

    key = "successes"

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if not isinstance(endpoint, Binary):
            raise InputError("futility.successes: a count of successes needs a binary endpoint")

    def hopeful(self, trial: AnalysisPlan, schedule: Ints, goal: Region) -> Region:
        successes = self.cuts(trial, schedule)
        favourable = trial.statistic.reported(successes, trial.looks)
        return Region.above(np.where(successes == -np.inf, -np.inf, favourable + 0.5))


class BetaSpending(Futility):
    """Give up on a working drug with a chance that grows, by a spending function, toward `beta`."""

    beta: Rate
    spending: SpendingFunction
    gamma: Gamma | None = None

    key = "beta"

    def budget(self) -> Spending:
        """Beta is spent as alpha is, in the other tail and under the alternative."""
        return Spending.parse({"alpha": self.beta, "spending": self.spending, "gamma": self.gamma})

    @model_validator(mode="after")
    def _can_be_spent(self) -> Self:
        self.budget()
        return self

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if not isinstance(endpoint.alternative, float):
            raise InputError("futility.beta is spent under the alternative, which must be a number")
        if endpoint.better == "either":
            raise InputError('futility.beta gives up on one side, so better cannot be "either"')

    def hopeful(self, trial: AnalysisPlan, schedule: Ints, goal: Region) -> Region:
        return trial.statistic.beta_region(trial.looks, self.budget(), goal)

    def caveats(self, trial: AnalysisPlan) -> list[str]:
        statistic = trial.statistic
        normal = statistic.scale_name == "z" and not statistic.has_ties
        if statistic.discrete or (normal and statistic.as_planned(trial.looks)):
            return []
        return [
            "The cuts for futility are those that spend beta on a normal statistic, so here they "
            "spend it approximately. The chances shown are those of the cuts as they stand."
        ]


_KINDS: tuple[type[Futility], ...] = (LowZ, FewSuccesses, BetaSpending)
_ratio: Callable[[Any], float] = validator(Rate)


def _futility(value: Any) -> float | Futility:
    if isinstance(value, Futility):
        return value
    if not isinstance(value, Mapping):
        return _ratio(value)
    for kind in _KINDS:
        if kind.key in value:
            return kind.model_validate(value)
    keys = ", ".join(repr(kind.key) for kind in _KINDS)
    raise InputError(f"needs a ratio, or one of {keys}; found {list(value)}")


FutilityLike = Annotated[
    float | Futility, PlainValidator(_futility), PlainSerializer(lambda futility: futility)
]
