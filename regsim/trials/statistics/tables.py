"""Binary outcomes in two arms."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any, Literal

import numpy as np
import scipy

from regsim.errors import InputError
from regsim.trials.arms import two_arm_information
from regsim.trials.arrays import Floats, Ints, Keys
from regsim.trials.boundary import Boundary, Region
from regsim.trials.kernels import margins, tables
from regsim.trials.kernels.margins import EXACT, LOG_RATIO, LOWER_TAIL, SCORE, UPPER_TAIL
from regsim.trials.kernels.tables import SPAN
from regsim.trials.sponsor_type import Effect
from regsim.trials.statistics.counts import first_count
from regsim.trials.statistics.scores import within_reach
from regsim.trials.statistics.statistic import (
    NO_PATHS,
    NO_PROBES,
    Crossings,
    Endings,
    ErrorBudget,
    Probes,
    SpentBudget,
    Statistic,
    Stops,
)
from regsim.trials.table_boundary import TableBoundary, TableRegion
from regsim.trials.ties import tie_margin

Test = Literal["exact", "score"]
Arms = Callable[[Ints], tuple[Ints, Ints]]
"""From numbers of patients, how many of them are treated and how many are controls."""

# Counts are left out if their chance is below exp(-depth). P-values need the farther tails.
DEPTH, TAIL_DEPTH = 30.0, 46.0
MOST_CELLS_AT_A_LOOK, MOST_CELLS = 40_000_000, 30_000_000_000


class Tables(Statistic):
    """The two-by-two table of outcomes that favour the drug, held as one number.

    Effects are rates in the treated arm. The ratio and the exact test are conditional on the
    table's margins, and the chances of a design are over both arms' counts.
    """

    alternative: float
    has_ties = True
    many_patients = 1500

    def __init__(
        self, null: float, alternative: float, control: float, test: Test, arms: Arms,
        fewest_patients: int,
    ) -> None:  # fmt: skip
        self.null, self.alternative, self.control = null, alternative, control
        self.test, self.arms, self.fewest_patients = test, arms, fewest_patients
        self._z_scale = SCORE if test == "score" else EXACT
        self.direction = 1 if alternative > null else -1
        self._hypotheses = margins.Hypotheses(
            self._odds_ratio(null), self._odds_ratio(alternative), self.direction * (null - control)
        )

    def _favourable(self, rate: Any) -> Any:
        return rate if self.direction > 0 else 1 - rate

    def _odds_ratio(self, rate: float) -> float:
        return (rate * (1 - self.control) / (self.control * (1 - rate))) ** self.direction

    def table(self, treated_events: Floats, control_events: Floats, n: Ints) -> Floats:
        """The statistic of `n` patients with these events in each arm."""
        if self.direction < 0:
            treated, control = self.arms(n)
            treated_events, control_events = treated - treated_events, control - control_events
        return (treated_events + control_events) * SPAN + treated_events

    def events(self, statistic: Floats, n: Ints) -> tuple[Floats, Floats]:
        """The inverse of `table`."""
        total, count = _split(statistic)
        if self.direction > 0:
            return count, total - count
        treated, control = self.arms(n)
        return treated - count, control - (total - count)

    def measure(self, scale: int, statistic: Floats, n: Ints) -> Floats:
        """Each table's place on a scale. Trials often end alike, so like tables share the work."""
        statistic, n = np.broadcast_arrays(statistic, n)
        values, known = np.full(statistic.shape, np.nan), np.isfinite(statistic)
        statistic, n = statistic[known], n[known]
        order, found = np.lexsort((statistic, n)), np.empty(len(n))
        arms, tables = self.arms(n[order]), _split(statistic[order])
        found[order] = margins.evidence(scale, *arms, *tables, self._hypotheses)
        values[known] = found
        return values

    def log_lr(self, statistic: Floats, n: Ints) -> Floats:
        return self.measure(LOG_RATIO, statistic, n)

    def estimate(self, statistic: Floats, n: Ints) -> Floats:
        return self.events(statistic, n)[0] / self.arms(n)[0]

    def z_toward(self, statistic: Floats, n: Ints, side: int) -> Floats:
        """The z of the one-sided p-value for benefit (+1), or for harm (-1)."""
        if self.test == "score":
            return side * self.measure(SCORE, statistic, n)
        scale = UPPER_TAIL if side > 0 else LOWER_TAIL
        return _in_z(UPPER_TAIL, side * self.measure(scale, statistic, n))

    def reported(self, statistic: Floats, n: Ints) -> Floats:
        """The z of the smaller tail; 0 if both exceed a half, as an exact test's may."""
        return _in_z(self._z_scale, self.measure(self._z_scale, statistic, n))

    def nominal_p(self, statistic: Floats, n: Ints, side: int = 1) -> Floats:
        return scipy.special.ndtr(-self.z_toward(statistic, n, side))

    def ratio_region(self, looks: Ints, log_ratio: Floats) -> Region:
        return TableRegion(Region.above(log_ratio), LOG_RATIO, looks, self)

    def z_region(self, looks: Ints, z: Floats, sides: int) -> Region:
        if self._z_scale == EXACT:
            z = np.sign(z) * -(scipy.special.log_ndtr(-abs(z)) + math.log(2))
        return self._test_region(looks, self._z_scale, z, sides)

    def p_region(self, looks: Ints, p: Floats | float, sides: int) -> Region:
        if self._z_scale == EXACT and sides == 1:  # above a half, p has no z of its own
            with np.errstate(divide="ignore"):
                return self._test_region(looks, UPPER_TAIL, -np.log(p), 1)
        return self.z_region(looks, -scipy.special.ndtri(p / sides), sides)

    def _test_region(self, looks: Ints, scale: int, cuts: Floats, sides: int) -> Region:
        region = Region.beyond(cuts - tie_margin(looks), sides)
        return TableRegion(region, scale, looks, self)

    def _information(self, looks: Ints) -> Floats:
        return within_reach(two_arm_information(*self.arms(looks)))

    def alpha_region(self, looks: Ints, rule: ErrorBudget) -> Region:
        """The test, at the nominal levels of the normal boundary."""
        return self.z_region(looks, rule.critical_z(self._information(looks)), rule.sides)

    def beta_region(self, looks: Ints, rule: SpentBudget, goal: Region) -> Region:
        """Likewise, where the normal statistic has the mean of the test's z."""
        expected = self._expected_z(looks)
        floor = expected - self.critical(looks, goal)
        z = expected - rule.critical_z_above(self._information(looks), floor)
        return self.z_region(looks, z, 1)

    def _expected_z(self, looks: Ints) -> Floats:
        """The z of the counts that the alternative expects, between the four nearest tables."""
        rates = self._favourable(np.array([[self.alternative], [self.control]]))
        means, z = np.array(self.arms(looks)) * rates, np.zeros(len(looks))
        for step in product((0, 1), repeat=2):
            counts = np.floor(means) + np.array(step)[:, None]
            weights = (1 - abs(counts - means)).prod(axis=0)
            z += weights * self.reported(counts.sum(axis=0) * SPAN + counts[0], looks)
        return z

    def better_part(self, looks: Ints, evidence: Region) -> Region:
        assert isinstance(evidence, TableRegion)
        return evidence.upper_part()

    # A protocol needs one number for each look. A test's cut is a z already, but what a ratio
    # asks of z depends a little on the total, so it is quoted for typical controls.

    def least_within(self, looks: Ints, region: Region) -> Floats:
        """The least table in a region's upper part, among those with the expected controls."""
        upper, every_look = self.better_part(looks, region), np.arange(len(looks))
        treated, control = self.arms(looks)
        expected = np.rint(control * self._favourable(self.control))

        def table(count: Floats) -> Floats:
            return (count + expected) * SPAN + count

        none, everyone = np.zeros(len(looks)), treated.astype(float)
        count = first_count(lambda count: upper.holds(every_look, table(count)), none, everyone)
        return np.where(count <= treated, table(count), np.inf)

    def cut_in_z(self, looks: Ints, scale: int, cut: Floats) -> Floats:
        if scale == LOG_RATIO:
            least = self.least_within(looks, self.ratio_region(looks, cut))
            return np.where(least < np.inf, self.reported(least, looks), np.inf)
        return _in_z(scale, cut)

    def critical(self, looks: Ints, region: Region) -> Floats:
        return region.on_one_scale().upper

    def quoted(self, cuts: Floats, n: Ints) -> Floats:
        return cuts

    def at_cuts(self, cuts: Floats, n: Ints) -> tuple[Floats, Floats]:
        return self.least_within(n, self.z_region(n, cuts, 1)), scipy.special.ndtr(-cuts)

    def count_spread(self, n: int) -> float:
        """That of the difference in rates, in patients of the smaller arm."""
        variance = min(rate * (1 - rate) for rate in (self.null, self.alternative, self.control))
        arms = self.arms(np.array([n]))
        return math.sqrt(variance / two_arm_information(*arms)[0]) * np.min(arms)

    def head_start(self, log_lr: Floats) -> Floats:
        """Given the margins, the log ratio is linear in the treated arm's count."""
        null, alternative, _ = self._hypotheses
        return np.clip(log_lr / math.log(alternative / null), -SPAN / 4, SPAN / 4)

    def crossings(self, boundary: Boundary, truth: Effect, probes: Probes = NO_PROBES) -> Crossings:
        assert not len(probes.look), "tables have no one order; see `endings`"
        stopping, approving, _ = self._follow(boundary, truth)
        return Crossings(stopping, approving, probes.statistic)

    def crossings_from(
        self, boundary: Boundary, truth: Effect, statistic: float, n: int
    ) -> Crossings:
        """The chances at the later looks, for a trial that goes on from this table."""
        (treated,), (control,) = self.arms(np.array([n]))
        (total,), (count,) = _split(np.array([statistic]))
        so_far = int(treated), int(control), int(count), int(total - count)
        stopping, approving, _ = self._follow(boundary, truth, so_far)
        return Crossings(stopping, approving, NO_PROBES.statistic)

    def endings(self, boundary: Boundary, truth: Effect) -> Endings:
        look, statistic, chance = self._follow(boundary, truth, listed=True)[2].T
        return Endings(look.astype(np.int64), statistic, chance, math.exp(-TAIL_DEPTH))

    def _follow(
        self, boundary: Boundary, truth: Effect, so_far: tuple[int, int, int, int] = (0, 0, 0, 0),
        listed: bool = False,
    ) -> tuple[Floats, Floats, Floats]:  # fmt: skip
        rule, arms = TableBoundary.of(boundary, self), self.arms(boundary.looks)
        rates = self._favourable(truth), self._favourable(self.control)
        if boundary.looks[-1] > 5000:
            _check_work(tables.grid_sizes(*arms, rates, DEPTH))
        return tables.crossings(
            *arms, np.array(rule.scales, np.int64), rule.cuts, rule.labels, rule.head_start,
            self._hypotheses, rates, so_far, TAIL_DEPTH if listed else DEPTH, listed,
        )  # fmt: skip

    def sample(
        self, boundary: Boundary, steps: Ints, keys: Keys, effects: Floats, head_starts: Floats,
        paths: Floats = NO_PATHS,
    ) -> Stops:  # fmt: skip
        rule = TableBoundary.of(boundary, self)
        look, statistic = tables.sample(
            *self.arms(rule.looks), np.array(rule.scales, np.int64), rule.cuts, rule.labels,
            head_starts + rule.head_start, self._hypotheses, keys, self._favourable(effects),
            self._favourable(self.control), paths,
        )  # fmt: skip
        return Stops(look, statistic, self.estimate(statistic, rule.looks[look]))


def _in_z(scale: int, values: Floats) -> Floats:
    """Places on one of the tests' scales, as z values."""
    if scale == UPPER_TAIL:
        return -scipy.special.ndtri_exp(np.minimum(-values, 0))
    if scale == EXACT:
        return np.sign(values) * abs(scipy.special.ndtri_exp(-abs(values) - math.log(2)))
    return values


def _split(statistic: Floats) -> tuple[Ints, Floats]:
    """The total of both arms, and the treated arm's count with any head start."""
    total = np.rint(statistic / SPAN)
    return total.astype(np.int64), statistic - total * SPAN


def _check_work(cells: Ints) -> None:
    if cells.max() > MOST_CELLS_AT_A_LOOK or cells.sum() > MOST_CELLS:
        raise InputError(
            "looks: this trial has too many likely tables for exact chances; set `looks` to group "
            "the patients, or `min_n` to start later"
        )
