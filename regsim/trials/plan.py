"""An analysis plan: a statistic, and the sizes at which it is looked at."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.beliefs import Belief, Hypotheses
from regsim.trials.boundary import Region
from regsim.trials.statistics.statistic import Statistic
from regsim.trials.ties import tie_margin


class AnalysisPlan:
    """What thresholds and stopping rules are written against."""

    def __init__(
        self, statistic: Statistic, looks: Ints, listed_sizes: Ints, either: bool,
        hypotheses: Hypotheses | None,
    ) -> None:  # fmt: skip
        self.statistic, self.looks, self.hypotheses = statistic, looks, hypotheses
        self.listed_sizes = listed_sizes
        """The sizes that a threshold by look has entries for: the looks, at any of its sizes."""
        self.either = either
        """Whether an effect on either side of the null is approved."""
        self._regions_above: dict[float, Region] = {}

    @cached_property
    def belief(self) -> Belief | None:
        """None outside a scenario, where nothing says how many drugs work."""
        return self.hypotheses and Belief(self.statistic, self.hypotheses, self.either)

    def ratio_region(self, ratio: Any) -> Region:
        """Where the likelihood ratio is at or above `ratio`: one number, or one for each look."""
        return self.statistic.ratio_region(self.looks, np.log(ratio) - self._margin)

    def region_above(self, ratio: float) -> Region:
        """Where the likelihood ratio is strictly above `ratio`."""
        if ratio not in self._regions_above:
            log_ratio = math.log(ratio) + self._margin
            self._regions_above[ratio] = self.statistic.ratio_region(self.looks, log_ratio)
        return self._regions_above[ratio]

    @cached_property
    def _margin(self) -> Floats:
        # A continuous statistic never ties, and a margin would only blur its boundary.
        return tie_margin(self.looks) if self.statistic.has_ties else np.zeros(len(self.looks))

    def winning(self, evidence: Region) -> Region:
        """The part of a region that is approved. Evidence may be two-sided; approval never is."""
        return evidence if self.either else self.statistic.better_part(self.looks, evidence)

    def approves(self, evidence: Region, look: Ints, statistic: Floats) -> Bools:
        """The one test for approval, of trials that ended at these looks and statistics."""
        return self.winning(evidence).holds(look, statistic)

    def least_winning(self, evidence: Region) -> Floats:
        """Per look, the least statistic on the better side that is approved; infinite if none."""
        return self.statistic.least_within(self.looks, self.winning(evidence))

    def ratios_at(self, evidence: Region) -> Floats:
        """Per look, the likelihood ratio of the least result that is approved."""
        least = self.least_winning(evidence)
        ratios, within_reach = np.where(least > 0, np.inf, 0.0), np.isfinite(least)
        with np.errstate(over="ignore"):
            log_lr = self.statistic.log_lr(least[within_reach], self.looks[within_reach])
            ratios[within_reach] = np.exp(log_lr)
        return ratios
