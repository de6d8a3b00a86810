"""The same data under a declared design: would it have stopped, and does the regulator approve?"""

import math
from dataclasses import dataclass

import numpy as np

from regsim.assessment.evidence import Evidence
from regsim.trials.alpha_rules import AlphaRule
from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import CONTINUE, Boundary, label_of
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint
from regsim.trials.evaluation import DEFAULT_SAMPLING, share_se
from regsim.trials.replay import first_stops
from regsim.trials.sponsor_type import SponsorType
from regsim.trials.stagewise import StagewiseOrdering
from regsim.trials.statistics.statistic import Probes
from regsim.trials.thresholds import PValue, ThresholdLike
from regsim.trials.ties import reaches
from regsim.trials.trial import Trial


@dataclass(frozen=True)
class Stop:
    """How a design relates to the data."""

    p_design: float | None = None
    """By stage-wise ordering. None if the design would not have stopped at these data."""
    p_design_se: float = 0.0
    stops_at: int | None = None
    """With rows in order, the patient at which the design stops; None if it goes on."""
    note: str | None = None


def approves(evidence: Evidence, threshold: ThresholdLike, design: Design | None) -> bool:
    """The regulator judges the data as they stand, wherever the design would have stopped."""
    if isinstance(threshold, float):
        return bool(reaches(evidence.log_lr, math.log(threshold), evidence.n))
    if isinstance(threshold, PValue) and isinstance(threshold.p, float):
        return _significant(evidence, threshold.p, threshold.sides)
    assert isinstance(threshold, AlphaRule)
    planned = design.schedule() if design and not design.fixed_sample else np.array([evidence.n])
    looks, test_statistic = (
        planned[planned >= min(evidence.first_size, planned[-1])],
        evidence.statistic,
    )
    if evidence.n > looks[-1]:
        # All the alpha is spent, so data that overrun are held to the last look's nominal level.
        cut = test_statistic.alpha_region(looks, threshold).upper[-1:]
        level = test_statistic.nominal_p(
            np.ceil(cut) if test_statistic.discrete else cut, looks[-1:]
        )[0]
        return bool(level > 0) and _significant(evidence, threshold.sides * level, threshold.sides)
    # Data that fall between the planned looks count as one more look.
    looks = np.union1d(looks, evidence.n)
    region = test_statistic.alpha_region(looks, threshold)
    return bool(region.holds(looks.searchsorted([evidence.n]), evidence.statistics[-1:])[0])


def _significant(evidence: Evidence, level: float, sides: int) -> bool:
    p = max(evidence.p_nominal(sides), 1e-300)
    return bool(reaches(-math.log(p), -math.log(level), evidence.n))


def _as_run(evidence: Evidence, endpoint: Endpoint, design: Design) -> Trial:
    trial = Trial(endpoint, design, evidence.statistic)
    trial.looks = trial.looks[trial.looks >= evidence.first_size]
    return trial


def log_ratios_needed(
    evidence: Evidence, endpoint: Endpoint, design: Design, threshold: ThresholdLike
) -> tuple[Ints, Floats]:
    """Up to 50 of the looks, and the log ratio that the threshold amounts to at each."""
    trial = _as_run(evidence, endpoint, design)
    if not len(trial.looks):
        return trial.looks, np.empty(0)
    shown = np.unique(np.linspace(0, len(trial.looks) - 1, 50).astype(int))
    with np.errstate(divide="ignore"):
        needed = np.log(trial.ratios_needed(threshold, trial.region(threshold)))
    return trial.looks[shown], needed[shown]


def stop_of(
    evidence: Evidence,
    endpoint: Endpoint,
    design: Design,
    threshold: ThresholdLike | None,
    motive: SponsorType,
) -> Stop:
    trial, n = _as_run(evidence, endpoint, design), evidence.n
    looks = trial.looks
    if threshold is None and design.follows_goal():
        return Stop(note="where it stops depends on a threshold, and none was given")
    if not len(looks):
        return Stop(note=f"it has no look at n = {n:,}")
    boundary = trial.boundary(trial.region(threshold or math.inf), sponsor=motive)
    stops_at = _first_stop(evidence, boundary) if evidence.in_order else None
    if stops_at is not None and stops_at < n:
        return Stop(stops_at=stops_at, note=f"it would have stopped at patient {stops_at:,}")
    if note := _why_not_here(trial, boundary, evidence):
        return Stop(note=note)
    look, sides = looks.searchsorted([n]), endpoint.sides(threshold)
    p = float(StagewiseOrdering(trial, boundary).p_values(look, evidence.statistics[-1:], sides)[0])
    se = (
        0.0
        if trial.is_exact
        else sides * share_se(p / sides, DEFAULT_SAMPLING.for_trial(trial).trials)
    )
    return Stop(p, float(se), stops_at)


def _first_stop(evidence: Evidence, boundary: Boundary) -> int | None:
    looks, cuts, labels = boundary
    path = evidence.statistics[looks[looks <= evidence.n] - 1]
    if not len(path):
        return None
    (look,), (statistic,) = first_stops(path[None], cuts, labels)
    return None if label_of(cuts, labels, look, statistic) == CONTINUE else int(looks[look])


def _why_not_here(trial: Trial, boundary: Boundary, evidence: Evidence) -> str | None:
    (looks, cuts, labels), n, statistic = boundary, evidence.n, evidence.statistics[-1]
    if n > looks[-1]:
        return f"it would have stopped by n = {looks[-1]:,}"
    look = int(looks.searchsorted(n))
    if looks[look] != n:
        return f"it would not have stopped at n = {n:,}; its next look is at {looks[look]:,}"
    if label_of(cuts, labels, look, statistic) == CONTINUE:
        return "it would not have stopped at these data, but sampled on"
    if trial.statistic.discrete and not evidence.in_order:
        # The rate that these data show gives them the best chance that any rate can.
        rate = float(trial.statistic.estimate(statistic, looks[look]))
        probes = Probes(np.array([look, look]), np.array([statistic, statistic + 1]))
        if np.diff(trial.statistic.crossings(boundary, rate, probes).tails)[0] == 0:
            return "it would have stopped sooner, in whatever order these outcomes came"
    return None
