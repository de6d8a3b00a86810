"""Data seldom arrive at the planned size. This gives the analysis that they really are."""

import copy
from typing import NamedTuple

import numpy as np
import scipy

from regsim.trials.alpha_rules import AlphaRule
from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import Region
from regsim.trials.kernels import scores
from regsim.trials.statistics.statistic import Statistic
from regsim.trials.thresholds import PValue, Ratio, Successes, Threshold, ZValue
from regsim.trials.trial import Trial


class Analysis(NamedTuple):
    """The trial with the looks that it really has, and where its threshold is met."""

    trial: Trial
    region: Region
    threshold: Threshold
    """With an entry for each of these looks, if it goes by look."""


class _Respent(NamedTuple):
    """An error budget for other looks than those planned."""

    sides: int
    by_look: Floats
    """Each side's false approvals, up to and including each look."""

    def spent(self, information: Floats) -> Floats:
        return self.by_look

    def critical_z(self, information: Floats) -> Floats:
        errors = np.diff(self.by_look, prepend=0).clip(0)
        alone, no_floor = -scipy.special.ndtri(errors), np.full(len(errors), -np.inf)
        return scores.spending_z(information, errors, alone, self.sides, no_floor)


def _respent(rule: AlphaRule, planned: Ints, looks: Ints, last: bool) -> _Respent:
    """The planned looks spend what they were to spend, since the earlier ones are past."""
    as_planned = rule.spent(planned.astype(float))
    if last:
        return _Respent(rule.sides, np.append(as_planned[: len(looks) - 1], as_planned[-1]))
    # The extra look takes from the next one the share that the rule would have given it.
    refitted = rule.spent(looks.astype(float))
    (extra,) = np.flatnonzero(~np.isin(looks, planned))
    here, after = np.diff(refitted, prepend=0)[[extra, extra + 1]]
    share = here / (here + after) if here > 0 else 0.0
    by_extra = as_planned[extra] - (1 - share) * np.diff(as_planned, prepend=0)[extra]
    return _Respent(rule.sides, np.insert(as_planned, extra, by_extra))


def with_looks(planned: Trial, looks: Ints) -> Trial:
    trial = Trial(planned.endpoint, planned.design, planned.statistic, planned.hypotheses)
    trial.looks = trial.listed_sizes = looks
    return trial


def watching(planned: Trial, statistic: Statistic) -> Trial:
    trial = copy.copy(planned)
    trial.statistic = statistic
    return trial


def is_by_look(threshold: Threshold) -> bool:
    if not isinstance(threshold, Ratio | PValue | ZValue | Successes):
        return False
    return isinstance(getattr(threshold, threshold.kind_key), tuple)


def analysis_at(as_planned: Analysis, n: int, last: bool) -> Analysis | None:
    """`n` is the last look, or one more. None if the threshold says nothing of such a look."""
    planned, _, threshold = as_planned
    if n == planned.looks[-1] or (n in planned.looks and not last):
        return as_planned
    interim = planned.looks[:-1]
    looks = np.union1d(interim[interim < n] if last else planned.looks, n)
    trial = with_looks(planned, looks)
    if isinstance(threshold, AlphaRule):
        budget = _respent(threshold, planned.looks, looks, last)
        return Analysis(trial, trial.statistic.alpha_region(looks, budget), threshold)
    if isinstance(threshold, Successes):  # a count means nothing at another size
        return None
    if isinstance(threshold, Ratio | PValue | ZValue) and is_by_look(threshold):
        if not last:
            return None
        entries = threshold.entries(planned).tolist()
        threshold = threshold.but(**{threshold.kind_key: [*entries[: len(looks) - 1], entries[-1]]})
    return Analysis(trial, threshold.region(trial), threshold)
