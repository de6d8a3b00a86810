"""Operating characteristics: exact where the statistic has a kernel, and otherwise simulated."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from regsim.trials.arrays import Bools, Floats, Ints, kernel
from regsim.trials.boundary import Boundary, Region
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint
from regsim.trials.priors import Prior
from regsim.trials.replay import Sampler, fresh_ends
from regsim.trials.schema import checked
from regsim.trials.simulation import check_lean, check_seed, check_threshold, check_trials
from regsim.trials.sponsor_type import Effect
from regsim.trials.spreads import Spread, WeightedEffects
from regsim.trials.thresholds import Threshold, ThresholdLike, as_threshold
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
    """How a trial behaves. Arrays have one entry, or row, for each value of `truth`.

    Where a threshold asks for several trials, the arrays by look are those of each trial, and the
    others are those of the whole programme, which ends at its first loss.
    """

    truth: Sequence[Effect] | Floats
    stopping: Floats
    """The chance of stopping at each look."""
    approving: Floats
    """The chance of stopping at each look with approval."""
    approval: Floats
    expected_n: Floats
    expected_trials: Floats
    trials: int | None
    """The number of simulated trials behind each chance, or None if they are exact."""
    trial: Trial = field(repr=False)
    region: Region = field(repr=False)
    wins: int = 1
    """How many trials in a row have to be won."""
    threshold: ThresholdLike | None = None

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
        return self.trial.statistic.critical(self.looks, self.trial.winning(self.region))

    @property
    def approval_se(self) -> Floats:
        return np.sqrt(self._variances(1.0, 0.0, 0.0))

    @property
    def expected_n_se(self) -> Floats:
        return np.sqrt(self._variances(0.0, 1.0, 0.0))

    def standard_error(self, per_approval: Any, per_patient: Any, per_trial: Any = 0.0) -> float:
        """That of a weighted sum of the approval chances, expected sizes and expected trials."""
        return float(np.sqrt(self._variances(per_approval, per_patient, per_trial).sum()))

    def _variances(self, per_approval: Any, per_patient: Any, per_trial: Any) -> Floats:
        """By the delta method, from one trial's chance of a win and its mean size."""
        if self.trials is None:
            return np.zeros(len(self.truth))
        win, size = self.approving.sum(axis=1).clip(0, 1), self.stopping @ self.looks
        trials_slope = sum(k * win ** (k - 1) for k in range(1, self.wins))
        per_win = per_approval * self.wins * win ** (self.wins - 1)
        per_win = per_win + (per_patient * size + per_trial) * trials_slope
        per_size = per_patient * self.expected_trials
        size_variance = (self.stopping * (self.looks - size[:, None]) ** 2).sum(axis=1)
        covariance = self.approving @ self.looks - win * size
        from_size = per_size**2 * size_variance + 2 * per_win * per_size * covariance
        return np.maximum((per_win * share_se(win, self.trials)) ** 2 + from_size / self.trials, 0)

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
    truths: Sequence[Effect] | Floats,
    boundary: Boundary,
    applied: Region,
    sampling: Sampling = DEFAULT_SAMPLING,
    lean: int = 1,
    sampler: Sampler = fresh_ends,
    wins: int = 1,
) -> OperatingCharacteristics:
    """The characteristics of a trial whose boundary approves within the region `applied`.

    Many effects may be given as an array, and are then worked out together.
    """
    if isinstance(truths, np.ndarray):
        stopping, approving = trial.statistic.crossings_at(boundary, truths)
    elif trial.is_exact:
        shape = len(truths), len(trial.looks)
        stopping, approving = np.empty(shape), np.empty(shape)
        for row, truth in enumerate(truths):
            if isinstance(truth, WeightedEffects):
                by_effect = trial.statistic.crossings_at(boundary, truth.values)
                stopping[row], approving[row] = truth.weights @ np.array(by_effect)
            else:
                stopping[row], approving[row], _ = trial.statistic.crossings(boundary, truth)
    else:
        stopping, approving = _sampled(trial, truths, boundary, applied, sampling, lean, sampler)
    approval, expected_n, expected_trials = _programme(stopping, approving, trial.looks, wins)
    if wins > 1 and not isinstance(truths, np.ndarray):
        for row, truth in enumerate(truths):
            if isinstance(truth, Prior | Spread):
                truth = WeightedEffects(*trial.statistic.quadrature(boundary, truth))
            if isinstance(truth, WeightedEffects):
                # The trials share one effect, so the average over it has to come last.
                each = trial.statistic.crossings_at(boundary, truth.values)
                totals = np.dot(_programme(*each, trial.looks, wins), truth.weights)
                approval[row], expected_n[row], expected_trials[row] = totals
    trials = None if trial.is_exact else sampling.trials
    return OperatingCharacteristics(
        truths, stopping, approving, approval, expected_n, expected_trials, trials, trial, applied,
        wins,
    )  # fmt: skip


def _sampled(
    trial: Trial, truths: Sequence[Effect], boundary: Boundary, applied: Region,
    sampling: Sampling, lean: int, sampler: Sampler,
) -> tuple[Floats, Floats]:  # fmt: skip
    looks = len(trial.looks)
    stopping, approving = np.zeros((2, len(truths), looks))
    for row, truth in enumerate(truths):
        # Each truth gets trials of its own, so that their errors are independent.
        numbers = range(row * sampling.trials, (row + 1) * sampling.trials)
        for look, statistic in sampler(trial, boundary, truth, numbers, sampling.seed, lean):
            _count(stopping[row], approving[row], look, trial.approves(applied, look, statistic))
    return stopping / sampling.trials, approving / sampling.trials


@kernel
def _count(stopping: Floats, approving: Floats, look: Ints, approved: Bools) -> None:
    counts = np.zeros((len(stopping), 2), np.int64)  # by [look][lost or won]
    for trial in range(len(look)):
        counts[look[trial], 1 if approved[trial] else 0] += 1
    for i in range(len(stopping)):
        stopping[i] += counts[i, 0] + counts[i, 1]
        approving[i] += counts[i, 1]


def by_shortcut(
    trial: Trial, truths: Sequence[Effect] | Floats, boundaries: list[Boundary], wins: int
) -> list[Floats] | None:
    """The totals of `characteristics`, if the statistic has a quicker way to them.

    They are the approval chance, expected patients and expected trials, by [boundary][truth].
    """
    if not trial.is_exact or (wins > 1 and not all(isinstance(each, float) for each in truths)):
        return None
    if (totals := trial.statistic.approval_and_size(boundaries, truths)) is None:
        return None
    # The sums over looks are already made, so each passes as a single term.
    win, size = (each.reshape(-1, 1).copy() for each in totals)
    found = _programme(size, win, np.ones(1, np.int64), wins)
    return [each.reshape(len(boundaries), -1) for each in found]


@kernel
def _programme(
    stopping: Floats, approving: Floats, looks: Ints, wins: int
) -> tuple[Floats, Floats, Floats]:
    """The approval chance, expected patients and expected trials, for `wins` wins in a row."""
    rows = len(stopping)
    approval, patients, trials = np.empty(rows), np.empty(rows), np.zeros(rows)
    for row in range(rows):
        win = size = 0.0
        for look in range(len(looks)):
            win += approving[row, look]
            size += stopping[row, look] * looks[look]
        approval[row] = 1.0
        for _ in range(wins):
            trials[row] += approval[row]
            approval[row] *= win if win < 1 else 1.0
        patients[row] = size * trials[row]
    return approval, patients, trials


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
    if not isinstance(threshold, Threshold):
        threshold = checked(check_threshold, threshold, "threshold")
    truths: list[Any] = [trial.endpoint.null, trial.endpoint.alternative]
    if truth is not None:
        values = truth if isinstance(truth, list | tuple) or np.ndim(truth) else [truth]
        truths = [checked(trial.endpoint.truth, value, "truth") for value in values]
    sampling = DEFAULT_SAMPLING if trial.is_exact else DEFAULT_SAMPLING.for_trial(trial)
    if trials is not None:
        sampling = sampling._replace(trials=checked(check_trials, trials, "trials"))
    if seed is not sampling.seed:
        sampling = sampling._replace(seed=checked(check_seed, seed, "seed"))
    region, lean = trial.region(threshold), checked(check_lean, lean, "lean")
    boundary, wins = trial.boundary(region), as_threshold(threshold).trials
    result = characteristics(trial, truths, boundary, region, sampling, lean, wins=wins)
    result.threshold = threshold
    return result
