"""What follows from a policy: who takes which action, and what each side earns."""

import math
from dataclasses import dataclass

import numpy as np

from regsim.game.actions import Actions, Plan
from regsim.game.game import Game
from regsim.game.offers import Response
from regsim.game.steps import same_interval
from regsim.game.weights import Weights
from regsim.scenario.policies import Thresholds
from regsim.scenario.scenario import NO_TRIAL_NAME
from regsim.scenario.stakes import Payoff
from regsim.trials.arrays import Floats
from regsim.trials.attainable import has_steps
from regsim.trials.boundary import Boundary
from regsim.trials.evaluation import DEFAULT_SAMPLING, Sampling
from regsim.trials.layout import layout
from regsim.trials.thresholds import ThresholdLike

RATES = ("false_approval_rate", "power", "patients", "false_discovery_rate", "profit")
BASELINES = {"gain": "naive", "gain_over_uniform": "uniform"}
"""For each kind of gain, the policy that it is measured from."""

SLIVER = 1e-7  # a smaller share of a continuous signal is within the error of its quadrature


@dataclass(frozen=True)
class Cut:
    """The least result that wins at one size. `critical` and `p` are NaN if it has no one value."""

    n: int
    ratio: float
    critical: float
    """The z, t or count."""
    p: float
    """Its one-sided nominal p-value."""
    can_win: bool


@dataclass(frozen=True)
class Meaning:
    """What a threshold asks of one design."""

    needs: str | None
    """For a single look, the result that wins, such as "at least 38 of 60"."""
    same_for: tuple[float, float] | None
    """For counts, the interval (low, high] of ratios that give the same decisions."""


@dataclass(frozen=True)
class Outcome:
    """Amounts are per drug, and a drug that gets no trial counts as 0.

    Each `_se` is the standard error from simulated designs, and is 0 if there are none.
    """

    thresholds: dict[str, ThresholdLike]
    meanings: dict[str, Meaning]
    responses: dict[str, dict[str, float]]
    """For each group of sponsors, the share that chooses each design."""
    sizes: dict[str, dict[int, float]]
    """For each design, the share of all drugs that take each of its sizes."""
    no_trial: float
    """The share of all drugs that get no trial."""
    utility: float
    utility_se: float
    false_approval_rate: float
    false_approval_rate_se: float
    power: float
    power_se: float
    patients: float
    patients_se: float
    false_discovery_rate: float
    """The share of approved drugs that do not work; NaN if none is approved."""
    false_discovery_rate_se: float
    profit: float
    """The sponsors' revenue less their costs."""
    profit_se: float
    true_utility: float
    """The utility when drugs behave as `[truth]` says."""
    true_utility_se: float

    @property
    def announced(self) -> Thresholds:
        return tuple(self.thresholds.values())


def outcome(game: Game, thresholds: Thresholds) -> Outcome:
    """The result of announcing `thresholds` to sponsors who believe them."""
    response, effects, types = game.respond(thresholds), game.effects, game.types

    def per_drug(weights: Weights) -> tuple[float, float]:
        return expected(game, response, weights)

    approvals, patients = Payoff(1, 1), Payoff(0, 0, patient=1)
    alpha = per_drug(game.weights(approvals, effects.given(works=False)))
    power = per_drug(game.weights(approvals, effects.given(works=True)))
    profits = types.weights(
        lambda c: c.sponsor.profit(c.revenue), types.likelihood * effects.chance
    )
    taken = _without_slivers(game, types.chance @ response.shares)
    measures = {
        "utility": per_drug(game.regulator_weights),
        "true_utility": per_drug(game.real_weights),
        "false_approval_rate": alpha,
        "power": power,
        "patients": per_drug(game.weights(patients, effects.chance)),
        "false_discovery_rate": _false_discoveries(effects.share_working, *alpha, *power),
        "profit": per_drug(profits),
    }
    return Outcome(
        thresholds=dict(zip(game.names, thresholds, strict=True)),
        meanings={
            a.name: _meaning(a, each) for a, each in zip(game.actions, thresholds, strict=True)
        },
        responses=_responses(game, response),
        sizes=_sizes(game, taken),
        no_trial=float(taken[-1]),
        **{name: mean for name, (mean, _) in measures.items()},
        **{f"{name}_se": error for name, (_, error) in measures.items()},
    )


def expected(
    game: Game, response: Response, weights: Weights, sampling: Sampling = DEFAULT_SAMPLING
) -> tuple[float, float]:
    """The payoff per drug that has these weights, and its standard error."""
    mean = error = 0.0
    for design, threshold in enumerate(response.thresholds):
        actions, shares = game.actions[design], response.shares[:, :-1][:, game.design_of == design]
        if not shares.any():
            continue
        mean += np.vdot(
            shares, actions.expected(weights, actions.events(threshold, None, sampling))
        )
        if actions.is_exact:
            continue
        for rule, size in np.ndindex(len(actions.planners), len(actions.trials)):
            taking = weights.of_types(np.where(actions.rule_of == rule, shares[:, size], 0.0))
            found = actions.characteristics(Plan(threshold, size, rule), threshold, sampling)
            # Designs are simulated on the same patients, so their errors may well add up.
            error += found.standard_error(*taking)
    return float(mean), error


def _false_discoveries(
    share_working: float, alpha: float, alpha_se: float, power: float, power_se: float
) -> tuple[float, float]:
    false, true = (1 - share_working) * alpha, share_working * power
    if false + true <= 0:
        return math.nan, 0.0
    errors = math.hypot(true * (1 - share_working) * alpha_se, false * share_working * power_se)
    return false / (false + true), errors / (false + true) ** 2


def _without_slivers(game: Game, shares: Floats) -> Floats:
    if not len(game.types.panels):
        return shares
    return np.where(shares > SLIVER, shares.clip(max=1), 0.0)


def _responses(game: Game, response: Response) -> dict[str, dict[str, float]]:
    responses, types = {}, game.types
    for group, name in enumerate(game.scenario.group_names()):
        chances = np.where(types.group == group, types.chance, 0.0)
        if chances.sum() > 0:
            taken = _without_slivers(game, chances @ response.shares / chances.sum())
            shares = [taken[-1], *np.bincount(game.design_of, taken[:-1])]
            pairs = zip([NO_TRIAL_NAME, *game.names], shares, strict=True)
            responses[name] = {design: float(share) for design, share in pairs if share > 0}
    return responses


def _sizes(game: Game, taken: Floats) -> dict[str, dict[int, float]]:
    return {
        actions.name: dict(
            zip(actions.design.sizes, taken[:-1][game.design_of == design].tolist(), strict=True)
        )
        for design, actions in enumerate(game.actions)
    }


def _meaning(actions: Actions, threshold: ThresholdLike) -> Meaning:
    trial, interval = actions.trials[-1], None
    if has_steps(trial) and isinstance(threshold, float) and threshold < math.inf:
        with np.errstate(over="ignore"):
            low, high = np.exp(same_interval(actions, threshold)).tolist()
        interval = low, high
    needs = trial.in_words(actions.region(threshold, 0)) if len(actions.trials) == 1 else None
    return Meaning(needs, interval)


def cuts(actions: Actions, threshold: ThresholdLike) -> list[Cut]:
    """A threshold on every scale, at each size at which the design can stop."""
    found = {}
    for size, trial in enumerate(actions.trials):
        region = actions.region(threshold, size)
        stopped = Boundary.to_the_end(trial.looks).stop_within(region)
        scales = layout(trial, region, stopped.approve_within(trial.winning(region)))
        ratios = trial.ratios_needed(threshold, region)
        approving = actions.characteristics(Plan(threshold, size), threshold).approving
        can_win = np.isfinite(scales.critical) | approving.any(axis=0)
        for look, n in enumerate(trial.looks.tolist()):
            values = ratios[look], scales.critical[look], scales.p[look]
            found[n] = Cut(
                n, float(values[0]), float(values[1]), float(values[2]), bool(can_win[look])
            )
    return list(found.values())
