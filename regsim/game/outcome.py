"""What follows from a policy: who chooses which design, and what the regulator earns."""

import math
from dataclasses import dataclass

import numpy as np

from regsim.game.choice import NO_TRIAL
from regsim.game.game import Game, Plan
from regsim.scenario.regulators import Thresholds
from regsim.scenario.scenario import NO_TRIAL_NAME
from regsim.scenario.stakes import Payoff
from regsim.trials.arrays import Floats
from regsim.trials.attainable import same_decisions
from regsim.trials.evaluation import DEFAULT_SAMPLING, Sampling
from regsim.trials.thresholds import ThresholdLike

RATES = ("false_approval_rate", "power", "patients")
BASELINES = {"gain": "naive", "gain_over_uniform": "uniform"}
"""For each kind of gain, the policy that it is measured from."""


@dataclass(frozen=True)
class Meaning:
    """What a threshold asks of one design."""

    needs: str | None
    """For a single look, the result that wins, such as "at least 38 of 60"."""
    same_for: tuple[float, float] | None
    """For counts, the interval (low, high] of ratios that give the same decisions."""


@dataclass(frozen=True)
class Outcome:
    """Figures are per drug, and a drug that gets no trial counts as 0.

    Each `_se` is the standard error from simulated designs, and is 0 if there are none.
    """

    thresholds: dict[str, ThresholdLike]
    meanings: dict[str, Meaning]
    responses: dict[str, dict[str, float]]
    """For each group of sponsors, the share that chooses each design."""
    utility: float
    utility_se: float
    false_approval_rate: float
    false_approval_rate_se: float
    power: float
    power_se: float
    patients: float
    patients_se: float
    true_utility: float
    """The utility when drugs behave as `[truth]` says."""
    true_utility_se: float


def outcome(game: Game, thresholds: Thresholds) -> Outcome:
    """The result of announcing `thresholds` to sponsors who believe them."""
    chosen, drugs, stakes = game.responses(thresholds), game.drugs, game.scenario.stakes

    def expected(payoff: Payoff, chances: Floats) -> tuple[float, float]:
        return _expected(game, thresholds, chosen, payoff, chances)

    approvals, patients = Payoff(1, 1), Payoff(0, 0, patient=1)
    return Outcome(
        dict(zip(game.names, thresholds, strict=True)),
        {game.names[d]: _meaning(game, d, threshold) for d, threshold in enumerate(thresholds)},
        _responses(game, chosen),
        *expected(stakes.payoff, drugs.assumed),
        *expected(approvals, drugs.believed(0.0)),
        *expected(approvals, drugs.believed(1.0)),
        *expected(patients, drugs.assumed),
        *expected(stakes.payoff, drugs.real),
    )


def utility(
    game: Game, thresholds: Thresholds, sampling: Sampling, true: bool = False
) -> tuple[float, float]:
    """The regulator's utility alone, and its standard error."""
    chosen, payoff = game.responses(thresholds, sampling), game.scenario.stakes.payoff
    chances = game.drugs.real if true else game.drugs.assumed
    return _expected(game, thresholds, chosen, payoff, chances, sampling)


def _expected(
    game: Game, thresholds: Thresholds, chosen: np.ndarray, payoff: Payoff, chances: Floats,
    sampling: Sampling = DEFAULT_SAMPLING,
) -> tuple[float, float]:  # fmt: skip
    """A payoff per drug and its standard error, when effects have these chances."""
    weights, mean, errors = game.worth(payoff, game.chances * chances), 0.0, []
    for design, threshold in enumerate(thresholds):
        motives, which = game.motives[design]
        for index in set(which[chosen == design].tolist()):
            plan = Plan(design, threshold, motives[index])
            result = game.characteristics(plan, threshold, sampling)
            total = weights[(chosen == design) & (which == index)].sum(axis=0)
            mean += total @ result.figures
            if result.trials:
                errors.append(result.standard_error(*total[:-1].reshape(2, -1)))
    # Designs are simulated on the same patients, so their errors may well add up.
    return float(mean), float(sum(errors))


def _responses(game: Game, chosen: np.ndarray) -> dict[str, dict[str, float]]:
    responses, shares = {}, game.chances @ game.drugs.assumed
    for group, name in enumerate(game.scenario.group_names()):
        members = game.groups == group
        if total := shares[members].sum():
            responses[name] = {
                NO_TRIAL_NAME if design == NO_TRIAL else game.names[design]: float(
                    shares[members & (chosen == design)].sum() / total
                )
                for design in np.unique(chosen[members])
            }
    return responses


def _meaning(game: Game, design: int, threshold: ThresholdLike) -> Meaning:
    trial, region, interval = game.trials[design], game.region(design, threshold), None
    if trial.statistic.discrete and isinstance(threshold, float) and threshold < math.inf:
        boundary = game.boundary(Plan(design, threshold), threshold)
        with np.errstate(over="ignore"):
            low, high = np.exp(same_decisions(trial, region, boundary)).tolist()
        interval = low, high
    return Meaning(trial.in_words(region), interval)
