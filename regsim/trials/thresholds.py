"""What a regulator may demand of a trial. A plain number is a likelihood ratio.

To add a kind, subclass `Threshold` with `region`. A table picks the kind that is named like one of
its keys, so that `{ p = 0.025 }` needs no `kind`.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import scipy
from pydantic import Field, PlainSerializer, PlainValidator, model_serializer

from regsim.errors import InputError
from regsim.trials.arrays import Floats
from regsim.trials.boundary import Region
from regsim.trials.plan import AnalysisPlan
from regsim.trials.schema import Kind, Number, Rate, Whole, number, validator
from regsim.trials.statistics.counts import Counts

MOST_ENTRIES_SHOWN = 6


class Threshold(Kind):
    """A standard of evidence."""

    trials: Annotated[int, Field(ge=1, le=10), Whole] = 1
    """How many independent trials in a row must meet it."""

    error_rate_key: ClassVar[str | None] = None
    """The field that holds its error rate, if it is stated as one."""

    @abstractmethod
    def region(self, trial: AnalysisPlan) -> Region:
        """Per look, the values of `trial.statistic` that meet it."""

    @property
    def is_one_ratio_test(self) -> bool:
        """Whether it only sets one trial's likelihood ratio against a number."""
        return False

    @property
    def is_ban(self) -> bool:
        return False

    def check(self, trial: AnalysisPlan) -> None:
        """Refuse a trial for which it has no meaning."""

    def ratios(self, trial: AnalysisPlan, region: Region) -> Floats:
        """Per look, the likelihood ratio that it amounts to."""
        return trial.ratios_at(region)

    def caveats(self, trial: AnalysisPlan) -> list[str]:
        if trial.statistic.as_planned(trial.looks):
            return []
        return [
            "Where the information depends on how the patients fall, a threshold on z, p or alpha "
            "is applied as the ratio it amounts to in a balanced trial, so it is approximate."
        ]

    def demand(self) -> str:
        """What it asks of one trial, in a few words."""
        settings = ", ".join(f"{key} = {value}" for key, value in self if key != "trials")
        return f"{self.kind} ({settings})" if settings else self.kind

    def __str__(self) -> str:
        sides = ", two-sided" if getattr(self, "sides", 1) == 2 else ""
        trials = f" in each of {self.trials} trials" if self.trials > 1 else ""
        return f"{self.demand()}{sides}{trials}"

    @classmethod
    def _from_table(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        if cls.tag not in table and not cls.kind:
            # Later kinds come first, as one may extend an earlier kind and so share its key.
            named = [kind for kind in reversed(cls.kinds) if kind in table]
            if not named:
                keys = ", ".join(repr(kind) for kind in cls.kinds)
                raise InputError(f"needs one of {keys}; found {list(table)}")
            table[cls.tag] = named[0]
        return super()._from_table(table, handler)

    @model_serializer
    def _as_table(self) -> dict[str, Any]:
        table = {key: value for key, value in self if key != "trials" or value > 1}
        return table if self.kind in table else {self.tag: self.kind} | table


def _positive_ratio(value: Any) -> float:
    if (ratio := number(value)) <= 0:
        raise InputError(f"a likelihood ratio must be above 0, not {value!r}")
    return ratio


def by_look(entry: Callable[[Any], float], never: float = math.inf) -> PlainValidator:
    """One entry, or a list of them. Any entry may be `never`, for a look without a cut."""

    def or_infinite(value: Any) -> float:
        return never if number(value) == never else entry(value)

    def validate(value: Any) -> float | tuple[float, ...]:
        if not isinstance(value, list | tuple | np.ndarray):
            return or_infinite(value)
        if not len(value):
            raise InputError("cannot be empty")
        return tuple(map(or_infinite, value))

    return PlainValidator(validate)


Entries = float | tuple[float, ...]


class _Schedule(Threshold):
    """One number for every look, or a list with an entry for each. At inf a look cannot win."""

    def entries(self, trial: AnalysisPlan) -> Floats:
        """One for each of this trial's looks."""
        entries = getattr(self, self.kind_key)
        if isinstance(entries, float):
            return np.full(len(trial.looks), entries)
        return np.array(entries)[trial.listed_sizes.searchsorted(trial.looks)]

    kind_key: ClassVar[str]
    """The field that holds the entries."""

    @property
    def is_ban(self) -> bool:
        return bool(np.min(getattr(self, self.kind_key)) == math.inf)

    def check(self, trial: AnalysisPlan) -> None:
        entries, sizes = getattr(self, self.kind_key), trial.listed_sizes
        if isinstance(entries, tuple) and len(entries) != len(sizes):
            raise InputError(
                f"{self.kind_key}: needs one entry for each size at which the design can stop: "
                f"{len(sizes):,}, at n = {_shortened(tuple(sizes))}; found {len(entries):,}"
            )

    def _shown(self) -> str:
        entries = getattr(self, self.kind_key)
        return f"{entries:.15g}" if isinstance(entries, float) else f"[{_shortened(entries)}]"


def _shortened(entries: tuple[float, ...]) -> str:
    texts = [f"{entry:.15g}" for entry in entries]
    if len(texts) > MOST_ENTRIES_SHOWN:
        texts = [*texts[:2], "…", *texts[-2:]]
    return ", ".join(texts)


class Ratio(_Schedule):
    """A likelihood ratio of `ratio` or more."""

    ratio: Annotated[Entries, by_look(_positive_ratio)]

    kind_key = "ratio"

    @property
    def is_one_ratio_test(self) -> bool:
        return self.trials == 1

    def region(self, trial: AnalysisPlan) -> Region:
        constant = isinstance(self.ratio, float)
        return trial.ratio_region(self.ratio if constant else self.entries(trial))

    def ratios(self, trial: AnalysisPlan, region: Region) -> Floats:
        return self.entries(trial)

    def caveats(self, trial: AnalysisPlan) -> list[str]:
        return []

    def demand(self) -> str:
        return f"ratio ≥ {self._shown()}"


class PValue(_Schedule):
    """An unadjusted p-value of `p` or less."""

    kind: ClassVar[str] = "p"
    p: Annotated[Entries, by_look(validator(Rate))]
    sides: Literal[1, 2] = 1

    kind_key = "p"
    error_rate_key = "p"

    def region(self, trial: AnalysisPlan) -> Region:
        p: Any = self.p
        if isinstance(p, tuple) or p == math.inf:
            p = self.entries(trial)
            p[p == np.inf] = 0
        return trial.statistic.p_region(trial.looks, p, self.sides)

    def demand(self) -> str:
        return f"p ≤ {self.p:g}" if isinstance(self.p, float) else f"p ≤ {self._shown()}"


class ZValue(_Schedule):
    """A z statistic of `z` or more, toward the better side. On counts it is the score statistic."""

    kind: ClassVar[str] = "z"
    z: Annotated[Entries, by_look(validator(Number))]
    sides: Literal[1, 2] = 1

    kind_key = "z"

    def check(self, trial: AnalysisPlan) -> None:
        super().check(trial)
        if self.sides == 2 and np.min(self.z) <= 0:
            raise InputError(f"z: with two sides it must be above 0, not {np.min(self.z):g}")

    def region(self, trial: AnalysisPlan) -> Region:
        return trial.statistic.z_region(trial.looks, self.entries(trial), self.sides)

    def demand(self) -> str:
        return f"z ≥ {self._shown()}"


class Successes(_Schedule):
    """At least this many successes in one arm; where lower is better, at most this many."""

    successes: Annotated[Entries, by_look(validator(Annotated[Number, Field(ge=0, multiple_of=1)]))]

    kind_key = "successes"

    def check(self, trial: AnalysisPlan) -> None:
        if not isinstance(trial.statistic, Counts):
            raise InputError("successes: a count of successes needs a binary endpoint")
        super().check(trial)

    def region(self, trial: AnalysisPlan) -> Region:
        successes = self.entries(trial)
        favourable = trial.statistic.reported(successes, trial.looks)
        return Region.above(np.where(successes == np.inf, np.inf, favourable - 0.5))

    def demand(self) -> str:
        return f"{self._shown()} successes"


class Posterior(Threshold):
    """A chance of at least `posterior` that the drug works, given the trial and the scenario."""

    posterior: Rate

    def check(self, trial: AnalysisPlan) -> None:
        if trial.belief is None:
            raise InputError("posterior: needs a scenario, which says how many drugs work")

    def region(self, trial: AnalysisPlan) -> Region:
        belief, statistic = trial.belief, trial.statistic
        assert belief is not None
        needed = scipy.special.logit(self.posterior) - scipy.special.logit(belief.prior)
        if belief.follows_ratio:
            return trial.ratio_region(math.exp(needed))

        def convincing(values: Floats) -> Any:
            return belief.log_factor(statistic.totals(values, trial.looks)) >= needed

        return statistic.region_where(trial.looks, convincing)

    def caveats(self, trial: AnalysisPlan) -> list[str]:
        return []

    def demand(self) -> str:
        return f"posterior ≥ {self.posterior:g}"


def _threshold(value: Any) -> float | Threshold:
    if isinstance(value, Mapping | Threshold):
        return Threshold.model_validate(value)
    return _positive_ratio(value)


ThresholdLike = Annotated[
    float | Threshold, PlainValidator(_threshold), PlainSerializer(lambda threshold: threshold)
]


def as_threshold(threshold: ThresholdLike) -> Threshold:
    return threshold if isinstance(threshold, Threshold) else _constant_ratio(threshold)


@lru_cache(maxsize=256)
def _constant_ratio(ratio: float) -> Ratio:
    return Ratio.model_construct(ratio=float(ratio), trials=1)  # a default is slow to fill in
