"""The estimate after a sequential trial stops, and the prospects of one that goes on."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
import scipy

from regsim.assessment.evidence import Evidence, NearlyNormal
from regsim.assessment.findings import Estimate
from regsim.assessment.samples import MISS
from regsim.trials.arrays import Floats
from regsim.trials.boundary import CONTINUE, Boundary, Region
from regsim.trials.kernels import scores
from regsim.trials.priors import Prior
from regsim.trials.statistics.contrast import Contrast
from regsim.trials.trial import Trial

METHOD = "median-unbiased, by stage-wise ordering"
WINDOW = 12  # standard errors
_ANGLES = np.pi * (np.arange(50) + 0.5) / 50
_POINTS, _WEIGHTS = WINDOW / 2 * np.cos(_ANGLES), (-1) ** np.arange(50) * np.sin(_ANGLES)


def _approving_extremes(boundary: Boundary, n: int, least: float) -> Boundary:
    """The rule that approves just the earlier stops on the better side, and `least` or more now."""
    rule = boundary.ending_at(n)
    bottom, top = rule.extent(CONTINUE)
    extreme = np.where(bottom < top, top, np.inf)
    extreme[-1] = least
    return rule.approve_within(Region.above(extreme))


def _interpolated(tails: Callable[[Floats], Floats]) -> Callable[[float], float]:
    """One pass over the looks gives the tails at many shifts, and they fix all those between.

    A tail is as smooth as the normal distribution, so over a `WINDOW` the polynomial through
    Chebyshev's points is good to 1e-12. This is its barycentric form.
    """
    around = cache(lambda centre: tails(centre + _POINTS))

    def tail(shift: float) -> float:
        centre = WINDOW * round(shift / WINDOW)
        weights = _WEIGHTS / (shift - centre - _POINTS)
        return float(weights @ around(centre) / weights.sum())

    return tail


def _solved(tail: Callable[[float], float], chance: float, farthest: float) -> float:
    """The shift from the estimate, in standard errors, at which a rising tail has this chance."""
    aim = float(scipy.special.ndtri(chance))

    @cache
    def excess(shift: float) -> float:
        # On this scale the tail of a fixed sample is the shift itself, so few steps are needed.
        return float(scipy.special.ndtri(min(max(tail(shift), 1e-15), 1 - 1e-15))) - aim

    near, step = aim, -1.5 * excess(aim)
    if abs(step) < 1e-9:
        return aim
    while excess(near) * excess(near + step) > 0:
        near, step = near + step, 2 * step
        if abs(near) > farthest:
            return math.copysign(math.inf, near)
    return float(scipy.optimize.brentq(excess, near, near + step, xtol=1e-9))


def adjusted_estimate(evidence: Evidence, boundary: Boundary) -> Estimate | None:
    """The effects under which a result as extreme as this has a chance of 50%, 2.5% and 97.5%.

    None where the design can stop between two intervals in which it goes on: no order of its
    results then follows the effect.
    """
    if not isinstance(evidence, NearlyNormal):
        return _of_counts(evidence, boundary)
    information, boundary = evidence.on_scores(boundary)
    if _stops_in_the_middle(boundary, evidence.n):
        return None
    looks, cuts, labels = _approving_extremes(boundary, evidence.n, evidence.score)
    drift, se = evidence.score / evidence.information, evidence.information**-0.5

    def tails(shifts: Floats) -> Floats:
        _, approving = scores.tilted(information[: len(looks)], cuts, labels, drift + shifts * se)
        return approving.sum(axis=1)

    tail = _interpolated(tails)
    direction = evidence.statistic.direction
    shifts = [_solved(tail, chance, 1e6) for chance in (0.5, MISS, 1 - MISS)]
    value, *ends = (evidence.moved(direction * shift) for shift in shifts)
    if not np.isfinite([value, *ends]).all():
        return None
    method = METHOD if evidence.is_normal else f"{METHOD}; a normal approximation"
    return Estimate(evidence.estimate.of, value, (min(ends), max(ends)), method)


def _stops_in_the_middle(boundary: Boundary, n: int) -> bool:
    goes_on = boundary.labels[boundary.looks <= n] == CONTINUE
    starts = goes_on[:, 0] + (goes_on[:, 1:] & ~goes_on[:, :-1]).sum(axis=1)
    return bool(starts.max() > 1)


def _of_counts(evidence: Evidence, boundary: Boundary) -> Estimate | None:
    """Each end counts the result itself as extreme, as Clopper and Pearson do; the median, half."""
    if _stops_in_the_middle(boundary, evidence.n):
        return None
    counts, n, count = evidence.statistic, evidence.n, evidence.statistics[-1]
    at_least, above = (_approving_extremes(boundary, n, count + half) for half in (-0.5, 0.5))
    naive = counts.in_standard_errors(np.array([evidence.estimate.value]), n)

    def rate(shift: float) -> float:
        return float(counts.from_standard_errors(naive + counts.direction * shift, n)[0])

    def solved(chance: float, *rules: Boundary) -> float:
        def tail(shift: float) -> float:
            return float(np.mean([counts.crossings(r, rate(shift)).approving.sum() for r in rules]))

        return rate(_solved(tail, chance, farthest=math.pi * math.sqrt(n)))

    ends = solved(MISS, at_least), solved(1 - MISS, above)
    value = solved(0.5, at_least, above)
    if evidence.estimate.value in (0, 1) and evidence.estimate.value in ends:
        value = evidence.estimate.value  # the most extreme result of all has half at every rate
    return Estimate("rate", value, (min(ends), max(ends)), METHOD)


def conditional_power(evidence: Evidence, trial: Trial, boundary: Boundary) -> float:
    """The chance of a win at any later look, under the alternative as the data have updated it."""
    rest = boundary.at(np.flatnonzero(boundary.looks > evidence.n))
    effects, chances = _alternative_now(evidence, trial, boundary)
    return min(float(chances @ evidence.later_wins(trial, rest, effects)), 1.0)


def _alternative_now(evidence: Evidence, trial: Trial, boundary: Boundary) -> tuple[Floats, Floats]:
    """Effects, and the chance of each given the alternative and the data so far."""
    alternative = evidence.statistic.alternative
    if isinstance(alternative, Prior):
        effects, chances = evidence.statistic.quadrature(boundary, alternative)
    elif isinstance(alternative, Contrast):
        assert trial.hypotheses is not None
        effects, works, chances = trial.hypotheses.plain or alternative
        effects, chances = effects[works], chances[works]
    else:
        return np.array([alternative]), np.ones(1)
    chances = evidence.updated(effects, chances)
    likely = chances > 1e-13
    return effects[likely], chances[likely]
