"""An endpoint and a design together: the step from thresholds to a boundary."""

import copy
from functools import cached_property

import numpy as np

from regsim.errors import InputError
from regsim.trials.arrays import Floats, Ints
from regsim.trials.beliefs import Hypotheses
from regsim.trials.boundary import Boundary, Region
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint
from regsim.trials.plan import AnalysisPlan
from regsim.trials.priors import Prior
from regsim.trials.sponsor_type import ANY_SPONSOR, Planners, SponsorType
from regsim.trials.statistics.allocated import MOST_ALLOCATED, Allocated
from regsim.trials.statistics.counts import Counts
from regsim.trials.statistics.statistic import Statistic
from regsim.trials.statistics.tables import Tables
from regsim.trials.thresholds import ThresholdLike, as_threshold


class Trial(AnalysisPlan):
    """A design of one size, applied to an endpoint.

    `test_statistic` replaces the one that they imply. `listed_sizes` is the schedule of the design
    from which this size was chosen.
    """

    def __init__(
        self, endpoint: Endpoint, design: Design, test_statistic: Statistic | None = None,
        hypotheses: Hypotheses | None = None, listed_sizes: Ints | None = None,
    ) -> None:  # fmt: skip
        self.endpoint, self.design = endpoint, design
        design.check_endpoint(endpoint)
        if len(design.sizes) > 1:
            raise InputError(f"{design.size_key}: one trial has one size; a scenario takes a list")
        contrast = hypotheses.weighted if hypotheses else None
        if endpoint.alternative is None and contrast is None and test_statistic is None:
            raise InputError("endpoint.alternative: is required")
        looks = design.schedule()
        if test_statistic is None:
            if design.allocation:
                test_statistic = endpoint.allocated(design.allocation)
            else:
                test_statistic = endpoint.statistic_for(looks)
        if contrast is not None:
            test_statistic = test_statistic.against(contrast)
        if isinstance(test_statistic, Allocated) and design.size > MOST_ALLOCATED:
            raise InputError(
                f"with an allocation or covariates, {design.size_key} can be at most "
                f"{MOST_ALLOCATED:,}, not {design.size:,}"
            )
        fewest = test_statistic.fewest_patients
        if looks[-1] < fewest:
            raise InputError(f"this endpoint needs at least {fewest} patients, not {looks[-1]}")
        if looks[0] < fewest:
            looks = looks[looks >= fewest]
        listed = looks if listed_sizes is None else listed_sizes[listed_sizes >= fewest]
        super().__init__(test_statistic, looks, listed, endpoint.better == "either", hypotheses)

    @cached_property
    def is_exact(self) -> bool:
        return self.statistic.is_exact(self.looks)

    @property
    def is_monotone(self) -> bool:
        """Whether a higher ratio can only lower its approval chances and raise its size."""
        if not self.design.monotone or self.design.personal:
            return False
        # A trial that no longer stops on evidence of harm may go on to win.
        stops_on_harm = self.statistic.two_sided and not self.either
        return not (stops_on_harm and self.design.follows_goal() and len(self.looks) > 1)

    def simulated_if_slow(self) -> "Trial":
        """The same trial, to be simulated if it has many looks at a continuous statistic."""
        if self.statistic.has_ties or len(self.looks) <= 20:
            return self
        simulated = copy.copy(self)
        simulated.is_exact = False
        return simulated

    def check_threshold(self, threshold: ThresholdLike) -> None:
        """Refuse a threshold that has no meaning for this trial."""
        threshold = as_threshold(threshold)
        self.design.check_threshold(threshold)
        threshold.check(self)
        if (
            threshold.trials > 1
            and isinstance(self.endpoint.alternative, Prior)
            and not self.is_exact
        ):
            raise InputError(
                "trials: under a prior with unknown sd, several trials need one look each"
            )

    def region(self, threshold: ThresholdLike) -> Region:
        """Where the evidence is at or above a threshold, in either tail if it has two."""
        self.check_threshold(threshold)
        return as_threshold(threshold).region(self)

    def boundary(
        self, goal: Region, applied: Region | None = None, sponsor: SponsorType = ANY_SPONSOR
    ) -> Boundary:
        """The trial of a sponsor who aims for `goal`, judged by `applied` (by default, `goal`)."""
        stopping = self.design.stopping(self, goal, sponsor)
        return stopping.approve_within(self.winning(applied or goal))

    def boundaries(self, goal: Region, applied: Region, sponsors: Planners) -> list[Boundary]:
        """The same for several sponsors at once."""
        winning, rules = self.winning(applied), self.design.stopping_of_each(self, goal, sponsors)
        return [stopping.approve_within(winning) for stopping in rules]

    def ratios_needed(self, threshold: ThresholdLike, region: Region) -> Floats:
        """Per look, the likelihood ratio that a threshold amounts to."""
        return as_threshold(threshold).ratios(self, region)

    def in_words(self, region: Region) -> str | None:
        """What a single look needs, such as "at least 38 of 60"; None if it is not that simple."""
        if len(self.looks) > 1 or isinstance(self.statistic, Tables):
            return None
        least = self.least_winning(region)
        if not np.isfinite(least[0]) or not self.statistic.as_planned(self.looks):
            return None
        needed = self.statistic.reported(least, self.looks)[0]
        other_tail = self.winning(region).lower[0] > (0 if self.statistic.discrete else -np.inf)
        both = ", or the other tail" if other_tail else ""
        if isinstance(self.statistic, Counts):
            side = "at least" if self.statistic.rising else "at most"
            return f"{side} {needed:.0f} of {self.looks[0]}{both}"
        p = self.statistic.nominal_p(least, self.looks)[0]
        return f"{self.statistic.scale_name} ≥ {needed:.3f} (p ≤ {p:.3g}){both}"

    def caveats(self, threshold: ThresholdLike | None = None) -> list[str]:
        """The approximations behind this trial's chances, as sentences."""
        caveats = self.endpoint.caveats(self.statistic) + self.design.caveats(self)
        if threshold is not None:
            caveats += as_threshold(threshold).caveats(self)
        return caveats
