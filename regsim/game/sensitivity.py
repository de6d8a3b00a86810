"""Which assumptions drive the answer: solve again, under one change at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from regsim.errors import InputError
from regsim.game.game import Game
from regsim.game.optimiser import Optimiser
from regsim.game.outcome import outcome
from regsim.game.verdict import Gain
from regsim.scenario.files import read_scenario
from regsim.scenario.regulators import Thresholds
from regsim.scenario.scenario import Scenario
from regsim.trials.priors import Prior
from regsim.trials.thresholds import ThresholdLike
from regsim.views.wording import amount, listed

EVERYONE_FREE = "every sponsor free to choose"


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
    sentences: list[str]


def sensitivity(optimiser: Optimiser) -> Sensitivity:
    scenario, recommended = optimiser.game.scenario, optimiser.optimal
    baseline = _variation(optimiser, recommended, "as given", {}, None)
    variations, left_out = [], []
    for change, changes in _changes(scenario):
        try:
            if (changed := read_scenario(scenario, changes)) != scenario:
                solver = Optimiser(Game(changed))
                variations.append(_variation(solver, recommended, change, changes, baseline))
        except InputError as error:
            left_out.append(f"Left out: {change} ({error}).")
    return Sensitivity(baseline, variations, _sentences(scenario, baseline, variations) + left_out)


def _changes(scenario: Scenario) -> Iterator[tuple[str, dict[str, Any]]]:
    endpoint, stakes = scenario.endpoint, scenario.stakes
    null, alternative, test_statistic = endpoint.null, endpoint.alternative, endpoint.statistic()
    assert alternative is not None
    # A prior is stood in for by twenty of its quantiles.
    count = 20 if isinstance(alternative, Prior) else 1
    distances = test_statistic.effects(alternative, (np.arange(count) + 0.5) / count) - null
    halved = [float(f"{null + distance / 2:.10g}") for distance in distances]
    side = endpoint.direction
    typical = side * np.median(abs(distances))
    drifted = float(f"{null + typical / 3:.10g}")
    yield (
        "working drugs have half the effect" + (f" ({halved[0]:.4g})" if count == 1 else ""),
        {"truth.effective": halved},
    )
    yield f"useless drugs drift from the null ({drifted:.4g})", {"truth.ineffective": drifted}
    real_share = scenario.truth.share if scenario.truth else None
    shares = {"stakes.prior_effective": stakes.prior_effective, "truth.share": real_share}
    for word, factor in (("halved", 0.5), ("doubled", 2)):
        changed = {key: p / (p + factor * (1 - p)) for key, p in shares.items() if p is not None}
        yield f"odds against a drug {word}", changed
    for word, factor in (("halved", 0.5), ("doubled", 2)):
        yield f"loss ratio {word}", {"stakes.loss_ratio": stakes.loss_ratio * factor}

    largest = max(design.size for design in scenario.designs.values())
    # By default the largest trial then costs about a tenth of what there is to gain.
    cost = 2 * stakes.patient_cost or float(f"{stakes.prior_effective / largest / 10:.1g}")
    yield f"a patient costs {cost:g}", {"stakes.patient_cost": cost}
    if any(design.size != largest for design in scenario.designs.values()):
        tables = {name: dict(d) | {"kind": d.kind} for name, d in scenario.designs.items()}
        for table, design in zip(tables.values(), scenario.designs.values(), strict=True):
            table[design.size_key] = largest
        yield f"equal trial sizes ({largest})", {"designs": tables}
    if confined := _confined(scenario):
        yield EVERYONE_FREE, {f"sponsors.{i}.designs": list(scenario.designs) for i in confined}
    hidden = getattr(endpoint, "hidden", 0)
    if hidden and any(design.steerable for design in scenario.designs.values()):
        yield "hidden prognosis a quarter stronger", {"endpoint.hidden": hidden * 1.25}


def _confined(scenario: Scenario) -> list[int]:
    return [
        index
        for index, sponsor in enumerate(scenario.sponsors)
        if sponsor.count and set(scenario.menu(sponsor)) != set(scenario.designs)
    ]


def _variation(
    optimiser: Optimiser,
    recommended: Thresholds,
    change: str,
    changes: dict[str, Any],
    baseline: Variation | None,
) -> Variation:
    game, tolerance = optimiser.game, optimiser.tolerance
    policies = game.naive(), game.ban(), optimiser.informed_uniform, optimiser.informed, recommended
    naive, ban, uniform, best, kept = (outcome(game, thresholds) for thresholds in policies)
    ban_gain, penalty, loss = (
        Gain.between(*pair, tolerance, true=True)
        for pair in ((ban, naive), (best, uniform), (best, kept))
    )
    answers = ban_gain.answer, penalty.answer
    differs = baseline is not None and answers != (baseline.ban.answer, baseline.penalty.answer)
    return Variation(
        change, changes, ban_gain, penalty, differs, best.thresholds,
        kept.true_utility, kept.true_utility_se, loss,
    )  # fmt: skip


def _verb(gain: Gain) -> str:
    if gain.answer != "no difference":
        return gain.answer
    return f"makes no difference{gain.qualifier}"


def _sentences(scenario: Scenario, baseline: Variation, variations: list[Variation]) -> list[str]:
    sentences = []
    for each in variations:
        turns = [
            f"{subject} {_verb(after)}"
            for subject, before, after in (
                ("the ban", baseline.ban, each.ban),
                ("treating designs differently", baseline.penalty, each.penalty),
            )
            if after.answer != before.answer
        ]
        if turns:
            sentences.append(f"The verdict changes ({each.change}): {listed(turns)}.")
        if (
            each.change == EVERYONE_FREE
            and baseline.penalty.answer == "pays" != each.penalty.answer
        ):
            groups = scenario.group_names()
            habits = (
                f"{groups[i]} sponsors keep to {listed(scenario.menu(scenario.sponsors[i]))} trials"
                for i in _confined(scenario)
            )
            sentences.append(f"So optimal beats uniform only because {listed(habits)}.")
    sentences = sentences or ["None of these changes alters the verdict."]
    worst = max(variations, key=lambda each: each.loss.value, default=baseline)
    if worst.loss.answer == "pays":
        sentences.append(
            f"The costliest change ({worst.change}) leaves the recommended policy earning "
            f"{amount(worst.utility, worst.utility_se)} per drug, {worst.loss} short of the best."
        )
    return sentences
