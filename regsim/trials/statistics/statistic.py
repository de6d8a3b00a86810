"""What every test statistic provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, Protocol, Self

import numpy as np

from regsim.errors import InputError
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.boundary import Boundary, Region
from regsim.trials.cores import on_all_cores
from regsim.trials.priors import Prior
from regsim.trials.sponsor_type import Effect, Planners
from regsim.trials.spreads import Spread, WeightedEffects
from regsim.trials.statistics.contrast import Contrast

Alternative = float | Prior | Contrast | None
"""What the ratio sets against the null. A contrast brings both its sides; None awaits one."""

NO_PATHS = np.empty((0, 0))


class Probes(NamedTuple):
    """Points, sorted by look, at which to read off the statistic's distribution."""

    look: Ints
    statistic: Floats


NO_PROBES = Probes(np.empty(0, np.int64), np.empty(0))


class Crossings(NamedTuple):
    stopping: Floats
    """Per look, the chance of stopping there, approved or not."""
    approving: Floats
    """Per look, the chance of stopping there with approval."""
    tails: Floats
    """Per probe, the chance of arriving at its look with a statistic at or above it."""


class Endings(NamedTuple):
    """Every way in which a trial can stop."""

    look: Ints
    statistic: Floats
    chance: Floats
    unlisted: float
    """At most this chance lies with results too rare to list."""


class Stops(NamedTuple):
    """Where sampled trials ended."""

    look: Ints
    statistic: Floats
    estimate: Floats
    """The estimate of the effect, in the units of the endpoint's `null`."""
    sd: Floats | float = 1.0
    """The sample's sd as a multiple of the true one, where the statistic estimates it."""


class ErrorBudget(Protocol):
    """A rule that spreads an error rate over the looks."""

    @property
    def sides(self) -> int: ...

    def critical_z(self, information: Floats) -> Floats: ...

    def spent(self, information: Floats) -> Floats: ...


class SpentBudget(ErrorBudget, Protocol):
    """One that is spent look by look, and so can allow for other stops."""

    def critical_z_above(self, information: Floats, floor: Floats) -> Floats:
        """The z values that spend it, if trials also stop below the z values `floor`."""


class Statistic(ABC):
    """An endpoint's statistic, oriented so that larger values are better."""

    null: float
    alternative: Alternative
    direction: int
    """+1 if a higher effect is better, and -1 if a lower one is."""
    fewest_patients = 1
    discrete = False
    """Whether it is a single count."""
    has_ties = False
    """Whether it comes from counts, so that results tie and chances move in steps."""
    scale_name = "z"
    many_patients = math.inf
    """In a trial of so many, with several looks, each truth is worth a core of its own."""

    @abstractmethod
    def log_lr(self, statistic: Floats, n: Ints) -> Floats:
        """The log likelihood ratio, or log Bayes factor, of the alternative to the null."""

    @abstractmethod
    def estimate(self, statistic: Floats, n: Ints) -> Floats:
        """The estimate of the effect, in the units of the endpoint's `null`."""

    @abstractmethod
    def reported(self, statistic: Floats, n: Ints) -> Floats:
        """The statistic as users know it: successes, z or t."""

    @abstractmethod
    def nominal_p(self, statistic: Floats, n: Ints) -> Floats:
        """The one-sided p-value, as if `n` had been fixed in advance."""

    @abstractmethod
    def ratio_region(self, looks: Ints, log_ratio: Floats) -> Region:
        """Where the log likelihood ratio is at least `log_ratio`, which is given per look."""

    @abstractmethod
    def p_region(self, looks: Ints, p: Floats | float, sides: int) -> Region:
        """Where the unadjusted p-value is at most `p`, or each look's. Nothing meets a `p` of 0."""

    @abstractmethod
    def z_region(self, looks: Ints, z: Floats, sides: int) -> Region:
        """Where the z statistic is at least each look's `z`."""

    @abstractmethod
    def alpha_region(self, looks: Ints, rule: ErrorBudget) -> Region:
        """Where a group-sequential boundary is crossed."""

    @abstractmethod
    def beta_region(self, looks: Ints, rule: SpentBudget, goal: Region) -> Region:
        """Where trials go on, if those under the alternative give up as `rule` spends its error.

        Trials within `goal` have stopped, and cannot give up later.
        """

    @property
    def two_sided(self) -> bool:
        """Whether the ratio also grows with evidence of harm."""
        return isinstance(self.alternative, Prior) and not self.alternative.positive

    def better_part(self, looks: Ints, evidence: Region) -> Region:
        """The part of a region in which the evidence is of benefit."""
        return Region.above(evidence.upper)

    def least_within(self, looks: Ints, region: Region) -> Floats:
        """Per look, the least statistic in a region's upper part; infinite if there is none."""
        return region.upper

    def critical(self, looks: Ints, region: Region) -> Floats:
        """The same as users know it."""
        return self.reported(self.least_within(looks, region), looks)

    def quoted(self, cuts: Floats, n: Ints) -> Floats:
        """Cuts that were put `on_one_scale`, as users know them."""
        return self.reported(cuts, n)

    def at_cuts(self, cuts: Floats, n: Ints) -> tuple[Floats, Floats]:
        """The statistic that each such cut stands for, and the cut's nominal p-value."""
        return cuts, self.nominal_p(cuts, n)

    def count_spread(self, n: int) -> float:
        """If it has ties, the least standard deviation that the hypotheses give its count."""
        raise NotImplementedError

    def is_exact(self, looks: Ints) -> bool:
        """Whether `crossings` applies. If not, chances have to be simulated."""
        return True

    def as_planned(self, looks: Ints) -> bool:
        """Whether the information at each look is known in advance."""
        return True

    def effort(self, looks: Ints) -> int:
        """The most steps that simulating one trial takes."""
        return len(looks)

    def leaning(self, lean: int) -> Self:
        """The statistic in the hands of an investigator with this lean. By default it has none."""
        return self

    @abstractmethod
    def crossings(self, boundary: Boundary, truth: Effect, probes: Probes = NO_PROBES) -> Crossings:
        """The exact distribution of a trial's end."""

    @abstractmethod
    def sample(
        self, boundary: Boundary, steps: Ints, keys: Keys, effects: Floats, head_starts: Floats,
        paths: Floats = NO_PATHS,
    ) -> Stops:  # fmt: skip
        """Run one trial for each key.

        Designs that are given the same `steps`, which include their looks, meet the same patients.
        """

    def head_start(self, log_lr: Floats) -> Floats:
        """The shift in the statistic that is worth a log ratio carried over from earlier trials."""
        raise InputError("evidence carries over only with a numeric alternative and a known sd")

    def totals(self, statistic: Floats, n: Ints, sd: Floats | float = 1.0) -> Floats:
        """By [total][trial], sufficient statistics that add up over the trials of one drug.

        Ratios multiply only for a numeric alternative. Otherwise the data have to be pooled.
        """
        return self.log_lr(statistic, n)[None]

    def pooled_log_lr(self, totals: Floats) -> Floats:
        return totals[0]

    def spread(self, prior: Prior | Spread) -> Spread:
        """A prior as this endpoint reads it: `positive` keeps the better side."""
        if isinstance(prior, Spread):
            return prior
        return Spread(prior, self.null, self.direction if prior.positive else 0)

    def effects(self, truth: Effect, chances: Floats) -> Floats:
        """One effect for each uniform draw: `truth` itself, or a draw from it if it is a prior."""
        if isinstance(truth, Prior | Spread):
            return self.spread(truth).effects(chances)
        if isinstance(truth, WeightedEffects):
            return truth.effects(chances)
        return np.full(len(chances), truth)

    def crossings_at(self, boundary: Boundary, effects: Floats) -> tuple[Floats, Floats]:
        """The chances of stopping and of approving, by [effect][look]."""
        each = [self.crossings(boundary, effect) for effect in effects.tolist()]
        return np.array([c.stopping for c in each]), np.array([c.approving for c in each])

    def endings(self, boundary: Boundary, truth: Effect) -> Endings | None:
        """Where results have no one order, so that `crossings` takes no probes, a list of them."""
        return None

    def approval_and_size(
        self, boundaries: list[Boundary], truths: Sequence[Effect] | Floats
    ) -> list[Floats] | None:
        """The chance of approval and the expected size, each by [boundary][truth].

        None unless that is quicker than `crossings` for each in turn.
        """
        looks = boundaries[0].looks
        if looks[-1] < self.many_patients or len(looks) == 1 or isinstance(truths, np.ndarray):
            return None
        found = on_all_cores(lambda pair: self.crossings(*pair), product(boundaries, truths))
        totals = np.transpose([(each.approving.sum(), each.stopping @ looks) for each in found])
        return list(totals.reshape(2, len(boundaries), -1))

    # The rest serves composite hypotheses, pilots and free designs. Endpoints refuse those that
    # their statistic lacks.

    def against(self, alternative: Prior | Contrast) -> Self:
        """The same statistic, with the ratio of other hypotheses."""
        raise NotImplementedError

    def shows_benefit(self, totals: Floats) -> Bools:
        """Whether the pooled estimate is on the better side of the null."""
        raise NotImplementedError

    def region_where(self, looks: Ints, holds: Callable[[Floats], Bools]) -> Region:
        """Where a test holds that, at each look, fails below some value and holds from it on."""
        raise NotImplementedError

    def quadrature(self, boundary: Boundary, prior: Prior | Spread) -> tuple[Floats, Floats]:
        """Effects and weights that average a boundary's chances over a prior."""
        raise NotImplementedError

    def in_standard_errors(self, effects: Floats, n: int) -> Floats:
        """Effects on a scale on which the estimate from `n` patients has a standard error of 1."""
        raise NotImplementedError

    def from_standard_errors(self, distances: Floats, n: int) -> Floats:
        raise NotImplementedError

    def log_likelihood(self, statistic: Floats, n: int, effects: Floats) -> Floats:
        """By [value][effect], the log of the statistic's chance or density after `n` patients."""
        raise NotImplementedError

    def likely_values(self, n: int, effects: Floats) -> Floats:
        """Every count; or for a continuous statistic, the edges of panels that cover it."""
        raise NotImplementedError

    def best_stopping(self, looks: Ints, winning: Region, sponsors: Planners) -> list[Boundary]:
        """The stopping rule that is best for each sponsor, by backward induction."""
        raise NotImplementedError

    def breaks(self, n: int, anchors: list[float], extremes: Floats) -> Floats:
        """Effects between which the chances of trials of up to `n` patients are smooth.

        Chances change fastest near the `anchors`, the first of which is itself a break.
        """
        near = self.in_standard_errors(np.array(anchors), n)
        low, high = np.sort(self.in_standard_errors(extremes, n))
        found = []
        for sign, end in ((-1, low), (1, high)):
            distance = near[0] + sign  # the ratio of the two sides turns on this first panel
            found.append(distance)
            while sign * (end - distance) > 0:
                distance += sign * max(4, abs(near - distance).min() / 2)
                found.append(distance)
        return np.append(self.from_standard_errors(np.array(found), n), anchors[0])
