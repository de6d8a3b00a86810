"""An endpoint and a design together: the step from thresholds to a boundary."""

import copy
import math
from functools import cached_property

import numpy as np

from regsim.errors import InputError
from regsim.trials.arrays import Floats
from regsim.trials.boundary import Boundary, Region
from regsim.trials.designs import ANY_SPONSOR, Design, SponsorType
from regsim.trials.endpoints import Endpoint
from regsim.trials.priors import Prior
from regsim.trials.statistics.allocated import MOST_ALLOCATED, Allocated
from regsim.trials.statistics.counts import Counts
from regsim.trials.statistics.statistic import Statistic
from regsim.trials.thresholds import AlphaRule, PValue, Threshold
from regsim.trials.ties import tie_margin


class Trial:
    """A design applied to an endpoint. `test_statistic` replaces the one that they imply."""

    def __init__(
        self, endpoint: Endpoint, design: Design, test_statistic: Statistic | None = None
    ) -> None:
        design.check_endpoint(endpoint)
        self.endpoint, self.design = endpoint, design
        allocation = design.allocation
        self.statistic = test_statistic or (
            endpoint.allocated(allocation) if allocation else endpoint.statistic()
        )
        if isinstance(self.statistic, Allocated) and design.size > MOST_ALLOCATED:
            raise InputError(
                f"with an allocation or covariates, {design.size_key} can be at most "
                f"{MOST_ALLOCATED:,}, not {design.size:,}"
            )
        looks, fewest = design.schedule(), self.statistic.fewest_patients
        if looks[-1] < fewest:
            raise InputError(f"this endpoint needs at least {fewest} patients, not {looks[-1]}")
        self.looks = looks if looks[0] >= fewest else looks[looks >= fewest]
        self._regions_above: dict[float, Region] = {}

    @cached_property
    def is_exact(self) -> bool:
        return self.statistic.is_exact(self.looks)

    def for_search(self) -> "Trial":
        """The same trial, to be simulated if exact chances are too slow to try many thresholds.

        They are when a normal statistic is averaged over a prior at many looks.
        """
        return self.simulated_if_slow() if isinstance(self.statistic.alternative, Prior) else self

    def simulated_if_slow(self) -> "Trial":
        """The same trial, to be simulated if it has many looks at a continuous statistic."""
        if self.statistic.discrete or len(self.looks) <= 20:
            return self
        simulated = copy.copy(self)
        simulated.is_exact = False
        return simulated

    def region(self, threshold: Threshold) -> Region:
        """Where the evidence is at or above a threshold."""
        self.design.check_threshold(threshold)
        if isinstance(threshold, PValue):
            return self.statistic.p_region(self.looks, threshold.p, threshold.sides)
        if isinstance(threshold, AlphaRule):
            return self.statistic.alpha_region(self.looks, threshold)
        return self.statistic.ratio_region(self.looks, math.log(threshold) - self._margin)

    def region_above(self, ratio: float) -> Region:
        """Where the likelihood ratio is strictly above `ratio`."""
        if ratio not in self._regions_above:
            level = math.log(ratio) + self._margin
            self._regions_above[ratio] = self.statistic.ratio_region(self.looks, level)
        return self._regions_above[ratio]

    @cached_property
    def _margin(self) -> Floats:
        # A continuous statistic never ties, and a margin would only blur its boundary.
        return tie_margin(self.looks) if self.statistic.discrete else np.zeros(len(self.looks))

    def boundary(
        self, goal: Region, applied: Region | None = None, sponsor: SponsorType = ANY_SPONSOR
    ) -> Boundary:
        """The trial of a sponsor who aims for `goal`, judged by `applied` (by default, `goal`)."""
        return self.design.stopping(self, goal, sponsor).approve_within(applied or goal)

    def least_winning(self, region: Region) -> Floats:
        """Per look, the least statistic toward the alternative in `region`; infinite if none."""
        if not self.statistic.discrete:
            return region.upper
        counts = np.ceil(region.upper).clip(0) + 0.0  # adding zero clears the sign of -0.0
        return np.where(counts <= self.looks, counts, np.inf)

    def ratios_needed(self, threshold: Threshold, region: Region) -> Floats:
        """Per look, the likelihood ratio that a threshold amounts to."""
        if isinstance(threshold, float):
            return np.full(len(self.looks), threshold)
        least = self.least_winning(region)
        ratios, within_reach = np.full(len(least), np.inf), np.isfinite(least)
        with np.errstate(over="ignore"):
            log_lr = self.statistic.log_lr(least[within_reach], self.looks[within_reach])
            ratios[within_reach] = np.exp(log_lr)
        return ratios

    def in_words(self, region: Region) -> str | None:
        """What a single look needs, such as "at least 38 of 60"; None if there are several."""
        least = self.least_winning(region)
        if len(least) > 1 or not np.isfinite(least[0]) or not self.statistic.as_planned(self.looks):
            return None
        needed = self.statistic.reported(least, self.looks)[0]
        two_sided = region.lower[0] > (0 if self.statistic.discrete else -np.inf)
        both = ", or the other tail" if two_sided else ""
        if isinstance(self.statistic, Counts):
            side = "at least" if self.statistic.rising else "at most"
            return f"{side} {needed:.0f} of {self.looks[0]}{both}"
        return f"{self.statistic.scale_name} ≥ {needed:.3f}{both}"

    @cached_property
    def ratio_table(self) -> Floats:
        """The likelihood ratio of every count at every look, kept within a float's range."""
        n = self.looks[:, None]
        counts = np.minimum(np.arange(self.looks[-1] + 1.0), n)
        return np.exp(self.statistic.log_lr(counts, n).clip(-700, 700))

    def caveats(self, threshold: Threshold | None = None) -> list[str]:
        """The approximations behind this trial's figures, as sentences."""
        caveats = self.endpoint.caveats(self.design.size)
        if getattr(threshold, "sides", 1) == 2:
            caveats.append(
                "A two-sided threshold also approves a result in the harmful tail. To approve "
                "benefit alone, use one side at half the level."
            )
        if isinstance(threshold, PValue | AlphaRule) and not self.statistic.as_planned(self.looks):
            caveats.append(
                "Where the information depends on how the patients fall, a threshold on p or alpha "
                "is applied as the ratio it amounts to in a balanced trial, so it is approximate."
            )
        elif (
            self.statistic.scale_name == "t"
            and not self.is_exact
            and isinstance(threshold, AlphaRule)
        ):
            caveats.append(
                "With unknown sd, a group-sequential boundary tests t at the nominal levels of the "
                "normal boundary, so its alpha is approximate."
            )
        return caveats
