"""Trials that run together, and what follows from where they stopped."""

from dataclasses import dataclass, field

import numpy as np

from regsim.game.actions import Actions, Plan
from regsim.market.offering import Terms
from regsim.scenario.regulators import Submissions
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.statistics.statistic import NO_PATHS, Stops
from regsim.trials.thresholds import ThresholdLike, as_threshold
from regsim.trials.trial import Trial


@dataclass(slots=True)
class Batch:
    """The trials of one attempt that share a regulator, a design and a plan."""

    terms: Terms
    regulator: int
    design: int
    announced: ThresholdLike
    plan: Plan
    attempt: int
    repeat: int
    """From 1: which of the wins in a row that the threshold asks for is at stake."""
    sponsors: Ints
    """Rows of the round's seats."""
    keys: Keys
    effects: Floats
    carried: Floats
    """The log ratio that the regulator carries over from the drug's earlier trials."""
    head_starts: Floats
    """The same, on the scale of the statistic."""

    stops: Stops = field(init=False)
    n: Ints = field(init=False)
    won: Bools = field(init=False)
    approved: Bools = field(init=False)
    gives_way: Bools | None = None
    """Where the regulator applied P·W in place of what it announced."""
    p_values: Floats | None = None
    """Filled in if a reader asks."""
    _log_lr: Floats | None = None

    def __post_init__(self) -> None:
        self.stops = self._sample(NO_PATHS)
        self.n = self.trial.looks[self.stops.look]

    @property
    def actions(self) -> Actions:
        return self.terms.game.actions[self.design]

    @property
    def trial(self) -> Trial:
        return self.terms.game.actions[self.design].trials[self.plan.size]

    def _sample(self, paths: Floats) -> Stops:
        actions, plan, trial = self.actions, self.plan, self.trial
        # Earlier evidence counts in every decision, but moves only a stop that follows it.
        head_starts = self.head_starts if trial.design.follows_ratio else np.zeros(len(self.keys))
        statistic = trial.statistic.leaning(actions.planners[plan.rule].lean)
        boundary = actions.boundary(plan, plan.goal)
        return statistic.sample(
            boundary, self.terms.game.steps, self.keys, self.effects, head_starts, paths
        )

    @property
    def log_lr(self) -> Floats:
        """It is worked out only if it is wanted, as under a prior it takes an integral."""
        if self._log_lr is None:
            self._log_lr = self.trial.statistic.log_lr(self.stops.statistic, self.n)
        return self._log_lr

    @property
    def threshold(self) -> Floats:
        """The ratio that was applied to each trial, where it stopped."""
        ratios = self.terms.ratios(self.regulator, self.design, self.plan.size)[self.stops.look]
        if self.gives_way is not None:
            ratios[self.gives_way] = self.terms.game.pw
        return ratios

    @property
    def is_last(self) -> bool:
        """Whether a win now is the last that the announcement asks for."""
        return self.repeat == as_threshold(self.announced).trials

    def reaches(self, threshold: ThresholdLike) -> Bools:
        region = self.actions.region(threshold, self.plan.size)
        return self.trial.approves(region, self.stops.look, self.stops.statistic + self.head_starts)

    def submissions(self) -> Submissions:
        size, statistic = self.trial.design.size, self.stops.statistic
        return Submissions(self.design, size, self.n, statistic, self.log_lr, self.approved)

    def paths(self, most: int) -> Floats:
        """Replay the first `most` trials: the log ratio at each look, and NaN after the stop."""
        trial = self.trial
        paths = np.full((min(most, len(self.keys)), len(trial.looks)), np.nan)
        self._sample(paths)
        seen = np.nonzero(~np.isnan(paths))
        paths[seen] = trial.statistic.log_lr(paths[seen], trial.looks[seen[1]])
        return paths
