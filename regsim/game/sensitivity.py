"""Which assumptions drive the answer: solve again, under one change at a time."""

from dataclasses import dataclass, field
from typing import Any

from regsim.errors import InputError
from regsim.game.game import Game
from regsim.game.outcome import outcome
from regsim.game.policies import Policies
from regsim.game.verdict import Gain
from regsim.scenario.files import read_scenario
from regsim.scenario.policies import Thresholds
from regsim.scenario.variations import variations_of
from regsim.trials.thresholds import ThresholdLike

# The variations compare constant ratios, so the policies that a scenario spells out play no part.
WITHOUT_POLICIES = {"policies": {}, "schedules": False, "regulators": [{}]}


@dataclass(frozen=True)
class Variation:
    """Utilities are the true ones, and the policies are those of a regulator who knows."""

    change: str
    changes: dict[str, Any]
    """The same, as scenario keys."""
    ban: Gain
    penalty: Gain
    verdict_changes: bool
    thresholds: dict[str, ThresholdLike]
    """The best policy after the change."""
    utility: float
    """What the policy that was optimal before the change earns after it."""
    utility_se: float
    loss: Gain
    """How far that falls short of the best policy."""


@dataclass(frozen=True)
class Sensitivity:
    baseline: Variation
    variations: list[Variation]
    left_out: dict[str, str]
    """The changes that do not fit the scenario, and why."""
    sentences: list[str] = field(default_factory=list)


def vary_assumptions(policies: Policies) -> Sensitivity:
    scenario = read_scenario(policies.game.scenario, WITHOUT_POLICIES)
    baseline = _variation(policies, policies.optimal, "as given", {}, None)
    variations, left_out = [], {}
    for change, changes in variations_of(scenario):
        try:
            if (changed := read_scenario(scenario, changes)) != scenario:
                after = Policies(Game(changed, policies.game.sampler), policies.tick)
                variations.append(_variation(after, policies.optimal, change, changes, baseline))
        except InputError as error:
            left_out[change] = str(error)
    return Sensitivity(baseline, variations, left_out)


def _variation(
    policies: Policies,
    recommended: Thresholds,
    change: str,
    changes: dict[str, Any],
    baseline: Variation | None,
) -> Variation:
    announced = policies.naive, policies.ban, policies.informed_uniform, policies.informed
    naive, ban, uniform, best, kept = (
        outcome(policies.game, thresholds) for thresholds in (*announced, recommended)
    )
    ban_gain, penalty, loss = (
        Gain.between(*pair, policies.precision.tolerance, true=True)
        for pair in ((ban, naive), (best, uniform), (best, kept))
    )
    answers = ban_gain.answer, penalty.answer
    differs = baseline is not None and answers != (baseline.ban.answer, baseline.penalty.answer)
    return Variation(
        change, changes, ban_gain, penalty, differs, best.thresholds,
        kept.true_utility, kept.true_utility_se, loss,
    )  # fmt: skip
