"""Operating characteristics: exact where the statistic has a kernel, and otherwise simulated."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import Boundary, Region
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint
from regsim.trials.replay import Sampler, fresh_ends
from regsim.trials.schema import checked
from regsim.trials.simulation import check_lean, check_seed, check_threshold, check_trials
from regsim.trials.statistics.statistic import Effect
from regsim.trials.thresholds import Threshold
from regsim.trials.trial import Trial


class Sampling(NamedTuple):
    """The sample to draw where chances have to be simulated."""

    trials: int = 200_000
    seed: int = 1
    steps: int = 40
    """Trials of more steps than this are fewer in proportion, down to a hundredth."""

    def for_trial(self, trial: Trial) -> "Sampling":
        effort = min(max(trial.statistic.effort(trial.looks), self.steps), 100 * self.steps)
        return self._replace(trials=self.trials * self.steps // effort)


DEFAULT_SAMPLING = Sampling()


def share_se(share: Any, trials: Any) -> Any:
    """A share's standard error. Half a trial on each side keeps it above 0 if all end alike."""
    smoothed = (share * trials + 0.5) / (trials + 1)
    return np.sqrt(smoothed * (1 - smoothed) / trials)


@dataclass
class OperatingCharacteristics:
    """How a trial behaves. Arrays have one entry, or row, for each value of `truth`."""

    truth: Sequence[Effect]
    stopping: Floats
    """The chance of stopping at each look."""
    approving: Floats
    """The chance of stopping at each look with approval."""
    approval: Floats
    expected_n: Floats
    trials: int | None
    """The number of simulated trials behind each figure, or None if they are exact."""
    trial: Trial = field(repr=False)
    region: Region = field(repr=False)
    threshold: Threshold | None = None

    @property
    def looks(self) -> Ints:
        return self.trial.looks

    @property
    def figures(self) -> list[float]:
        """Approval chances, then expected sizes, then a 1: a payoff is a weighted sum of these."""
        return [*self.approval.tolist(), *self.expected_n.tolist(), 1.0]

    @property
    def critical(self) -> Floats:
        """Per look, the z, t or count of successes that wins approval, toward the alternative.

        It is infinite at a look where nothing wins.
        """
        return self.trial.statistic.reported(self.trial.least_winning(self.region), self.looks)

    @property
    def approval_se(self) -> Floats:
        if self.trials is None:
            return np.zeros(len(self.truth))
        return share_se(self.approval, self.trials)

    @property
    def expected_n_se(self) -> Floats:
        if self.trials is None:
            return np.zeros(len(self.truth))
        deviations = self.looks - self.expected_n[:, None]
        return np.sqrt((self.stopping * deviations**2).sum(axis=1) / self.trials)

    def standard_error(self, weights: Floats) -> float:
        """The standard error of a weighted sum of `figures`."""
        if self.trials is None:
            return 0.0
        per_approval, per_patient = weights[:-1].reshape(2, -1)
        covariance = (self.approving @ self.looks - self.approval * self.expected_n) / self.trials
        variance = (per_approval * self.approval_se) ** 2 + (per_patient * self.expected_n_se) ** 2
        return float(np.sqrt((variance + 2 * per_approval * per_patient * covariance).sum()))

    @property
    def caveats(self) -> list[str]:
        """The approximations behind these figures, as sentences."""
        return self.trial.caveats(self.threshold)

    def __repr__(self) -> str:
        names = ["truth", "approval", "expected_n"]
        names += ["approval_se", "expected_n_se", "trials"] if self.trials else []
        names += ["caveats"] if self.caveats else []
        shown = ", ".join(f"{name}={getattr(self, name)}" for name in names)
        return f"OperatingCharacteristics({shown})"


def characteristics(
    trial: Trial,
    truths: Sequence[Effect],
    boundary: Boundary,
    applied: Region,
    sampling: Sampling = DEFAULT_SAMPLING,
    lean: int = 1,
    sampler: Sampler = fresh_ends,
) -> OperatingCharacteristics:
    """The characteristics of a trial whose boundary approves within the region `applied`."""
    looks, exact = len(trial.looks), trial.is_exact
    stopping, approving = np.zeros((len(truths), looks)), np.zeros((len(truths), looks))
    for row, truth in enumerate(truths):
        if exact:
            stopping[row], approving[row], _ = trial.statistic.crossings(boundary, truth)
            continue
        # Each truth gets trials of its own, so that their errors are independent.
        numbers = range(row * sampling.trials, (row + 1) * sampling.trials)
        for look, statistic in sampler(trial, boundary, truth, numbers, sampling.seed, lean):
            approved = look[applied.holds(look, statistic)]
            stopping[row] += np.bincount(look, minlength=looks) / sampling.trials
            approving[row] += np.bincount(approved, minlength=looks) / sampling.trials
    approval = np.minimum(np.add.reduce(approving, axis=1), 1)
    trials = None if exact else sampling.trials
    expected_n = stopping.dot(trial.looks)
    return OperatingCharacteristics(
        truths, stopping, approving, approval, expected_n, trials, trial, applied
    )


def evaluate(
    design: Design | dict[str, Any],
    endpoint: Endpoint | dict[str, Any],
    threshold: Any,
    truth: Any = None,
    *,
    lean: int = 1,
    trials: int | None = None,
    seed: int = DEFAULT_SAMPLING.seed,
) -> OperatingCharacteristics:
    """A design's chance of approval and expected size, for each true effect in `truth`.

    `truth` defaults to the null and the alternative, and a prior among its values is averaged
    over. `lean` is the investigator's, where the allocation can be steered. `trials` and `seed`
    matter only where there is no exact method.
    """
    trial = Trial(Endpoint.parse(endpoint, "endpoint"), Design.parse(design, "design"))
    threshold = checked(check_threshold, threshold, "threshold")
    truths = [trial.endpoint.null, trial.endpoint.alternative]
    if truth is not None:
        values = truth if isinstance(truth, list | tuple) or np.ndim(truth) else [truth]
        truths = [checked(trial.endpoint.truth, value, "truth") for value in values]
    if trials is None:
        trials = DEFAULT_SAMPLING.for_trial(trial).trials
    sampling = Sampling(checked(check_trials, trials, "trials"), checked(check_seed, seed, "seed"))
    region, lean = trial.region(threshold), checked(check_lean, lean, "lean")
    result = characteristics(trial, truths, trial.boundary(region), region, sampling, lean)
    result.threshold = threshold
    return result
