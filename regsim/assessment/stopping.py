"""The data under a declared design: would it have stopped here, and what follows if it did?"""

import math
from contextlib import suppress

import numpy as np

from regsim.assessment.analyses import with_looks
from regsim.assessment.evidence import Evidence
from regsim.assessment.findings import Judgement, Remark
from regsim.assessment.observed import NoRatioError
from regsim.assessment.sequential import adjusted_estimate, conditional_power
from regsim.trials.boundary import CONTINUE, Boundary, Region
from regsim.trials.evaluation import DEFAULT_SAMPLING, share_se
from regsim.trials.sponsor_type import SponsorType
from regsim.trials.statistics.statistic import Probes
from regsim.trials.trial import Trial


def add_stop(
    found: Judgement, evidence: Evidence, trial: Trial, boundary: Boundary, last: bool
) -> None:
    """`last` says that the data are the last analysis, at whatever size."""
    if last and evidence.n != trial.looks[-1]:
        boundary = boundary.ending_at(evidence.n)
        trial = with_looks(trial, boundary.looks)
    if evidence.in_order:
        found.stops_at = _first_stop(evidence, boundary)
    if obstacle := _why_not_here(evidence, boundary, found.stops_at):
        found.remarks.append(obstacle)
    elif trial.design.steerable:
        found.remarks.append(Remark("steerable"))
    elif len(boundary.looks) == 1:
        found.p_design = evidence.p_nominal(found.sides)
    else:
        found.p_design = evidence.p_stagewise(trial, boundary, found.sides)
        found.adjusted = adjusted_estimate(evidence, boundary)
        if not trial.is_exact:
            simulated = DEFAULT_SAMPLING.for_trial(trial).trials
            se = share_se(found.p_design / found.sides, simulated)
            found.p_design_se = float(found.sides * se)
    # Futility does not bind, so a trial that has not won may always go on.
    goes_on = obstacle is not None and obstacle.goes_on
    may_go_on = goes_on or (obstacle is None and found.approved is False and not found.harm)
    no_verdict = found.approved is None and Remark("no entry", evidence.n) not in found.remarks
    can_win = not no_verdict and evidence.no_ratio != "no alternative"
    if evidence.n < boundary.looks[-1] and may_go_on and can_win:
        found.conditional_power = conditional_power(evidence, trial, boundary)


def planned_boundary(
    found: Judgement, trial: Trial, goal: Region | None, sponsor: SponsorType, knows_side: bool
) -> Boundary | None:
    """None, with a remark, if where the design stops is not known."""
    if trial.design.follows_goal():
        if found.threshold is None:
            found.remarks.append(Remark("needs a threshold"))
            return None
        if not knows_side and getattr(found.threshold, "sides", 2) == 1:
            found.remarks.append(Remark("needs a side"))
            return None
    elif goal is None:
        goal = trial.statistic.z_region(trial.looks, np.full(len(trial.looks), math.inf), 1)
    if goal is not None:
        with suppress(NoRatioError):
            return trial.boundary(goal, sponsor=sponsor)
    if Remark("no ratio") not in found.remarks:
        found.remarks.append(Remark("needs a ratio"))
    return None


def _first_stop(evidence: Evidence, boundary: Boundary) -> int | None:
    sizes = boundary.looks[boundary.looks <= evidence.n]
    stops = sizes[~boundary.goes_on(np.arange(len(sizes)), evidence.statistics[sizes - 1])]
    return int(stops[0]) if len(stops) else None


def _why_not_here(evidence: Evidence, boundary: Boundary, stops_at: int | None) -> Remark | None:
    looks, n, statistic = boundary.looks, evidence.n, evidence.statistic
    if stops_at is not None and stops_at < n:
        return Remark("stopped earlier", stops_at)
    if n > looks[-1]:
        return Remark("overrun", int(looks[-1]))
    look, value = looks.searchsorted([n]), evidence.statistics[-1:]
    if (boundary.labels[: look[0]] != CONTINUE).all(axis=1).any():
        return Remark("stopped in any order")
    if looks[look[0]] != n:
        return Remark("between looks", int(looks[look[0]]))
    if boundary.goes_on(look, value)[0]:
        return Remark("sampled on")
    if statistic.discrete and not evidence.in_order and look[0] > 0:
        # The rate that these data show gives them the best chance that any rate can.
        probes = Probes(look.repeat(2), value + np.arange(2))
        if np.diff(statistic.crossings(boundary, evidence.estimate.value, probes).tails)[0] == 0:
            return Remark("stopped in any order")
    return None
