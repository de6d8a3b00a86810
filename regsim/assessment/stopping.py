"""The data under a declared design: would it have stopped here, and what follows if it did?"""

import math
from contextlib import suppress

import numpy as np

from regsim.assessment.analyses import ending_at, with_looks
from regsim.assessment.evidence import Evidence
from regsim.assessment.findings import Judgement, Remark
from regsim.assessment.observed import NoRatioError
from regsim.assessment.of_counts import OfEvents
from regsim.assessment.sequential import (
    adjusted_estimate,
    conditional_power,
    in_scores,
    is_counted_exactly,
)
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.boundary import CONTINUE, Boundary, Region
from regsim.trials.evaluation import DEFAULT_SAMPLING, share_se
from regsim.trials.sponsor_type import SponsorType
from regsim.trials.stagewise import StagewiseOrdering
from regsim.trials.statistics.statistic import Probes, Statistic
from regsim.trials.statistics.tables import Tables
from regsim.trials.trial import Trial


def add_stop(
    found: Judgement, evidence: Evidence, trial: Trial, boundary: Boundary, last: bool
) -> None:
    """`last` says that the data are the last analysis, at whatever size."""
    if last and evidence.n != trial.looks[-1]:
        boundary = ending_at(boundary, evidence.n)
        trial = with_looks(trial, boundary.looks)
    if evidence.in_order:
        found.stops_at = _first_stop(evidence, boundary)
    if obstacle := _why_not_here(evidence, boundary, found.stops_at):
        found.remarks.append(obstacle)
    elif trial.design.steerable:
        found.remarks.append(Remark("steerable"))
    else:
        found.p_design, found.p_design_se = _p_design(evidence, trial, boundary, found.sides)
        if len(boundary.looks) > 1:
            found.adjusted = adjusted_estimate(evidence, boundary)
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


def _goes_on(statistic: Statistic, boundary: Boundary, look: Ints, values: Floats) -> Bools:
    if isinstance(statistic, Tables):
        return statistic.goes_on(boundary, look, values)
    interval = (values[:, None] >= boundary.cuts[look]).sum(axis=1)
    return boundary.labels[look, interval] == CONTINUE


def _first_stop(evidence: Evidence, boundary: Boundary) -> int | None:
    sizes = boundary.looks[boundary.looks <= evidence.n]
    if not len(sizes):
        return None
    path = evidence.statistics[sizes - 1]
    stops = sizes[~_goes_on(evidence.statistic, boundary, np.arange(len(sizes)), path)]
    return int(stops[0]) if len(stops) else None


def _why_not_here(evidence: Evidence, boundary: Boundary, stops_at: int | None) -> Remark | None:
    looks, n, statistic = boundary.looks, evidence.n, evidence.statistic
    if stops_at is not None and stops_at < n:
        return Remark("stopped earlier", stops_at)
    if n > looks[-1]:
        return Remark("overrun", int(looks[-1]))
    look, value = looks.searchsorted([n]), evidence.statistics[-1:]
    if looks[look[0]] != n:
        return Remark("between looks", int(looks[look[0]]))
    if _goes_on(statistic, boundary, look, value)[0]:
        return Remark("sampled on")
    if statistic.discrete and not evidence.in_order and look[0] > 0:
        # The rate that these data show gives them the best chance that any rate can.
        probes = Probes(look.repeat(2), value + np.arange(2))
        if np.diff(statistic.crossings(boundary, evidence.estimate.value, probes).tails)[0] == 0:
            return Remark("stopped in any order")
    return None


def _p_design(
    evidence: Evidence, trial: Trial, boundary: Boundary, sides: int
) -> tuple[float, float]:
    """The stage-wise p-value, and its standard error."""
    if len(boundary.looks) == 1:
        return evidence.p_nominal(sides), 0.0
    if isinstance(evidence, OfEvents):
        return _p_of_table(evidence, trial, boundary, sides), 0.0
    ordering, look = StagewiseOrdering(trial, boundary), boundary.looks.searchsorted([evidence.n])
    p = float(ordering.p_values(look, evidence.statistics[-1:], sides)[0])
    if trial.is_exact:
        return p, 0.0
    return p, float(sides * share_se(p / sides, DEFAULT_SAMPLING.for_trial(trial).trials))


def _p_of_table(evidence: OfEvents, trial: Trial, boundary: Boundary, sides: int) -> float:
    nominal, table = evidence.p_nominal(sides), evidence.statistics[-1]
    boundary = ending_at(boundary, evidence.n)  # later looks would only add tables to count
    if len(boundary.looks) == 1:
        return nominal

    def stagewise(statistic: Statistic, rule: Boundary, value: float) -> float:
        watched, last = with_looks(trial, rule.looks), np.array([len(rule.looks) - 1])
        watched.statistic = statistic
        return float(StagewiseOrdering(watched, rule).p_values(last, np.array([value]), sides)[0])

    if not is_counted_exactly(trial.endpoint, trial.design):
        _, on_scores, score = in_scores(evidence, boundary)
        return stagewise(evidence.scores, on_scores, score)

    def at_control_rate(tables: Tables) -> float:
        # An exact test's p-value exceeds the chance of such a table. Looking early must not be a
        # way to shed that excess, so it is kept.
        one_look = Boundary.to_the_end(boundary.looks[-1:])
        excess = max(nominal - stagewise(tables, one_look, table), 0)
        return min(stagewise(tables, boundary, table) + excess, 1.0)

    # The control rate that was planned for may be far off.
    return max(map(at_control_rate, evidence.nulls()))
