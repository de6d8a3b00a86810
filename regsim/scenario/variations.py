"""The changes that a sensitivity analysis tries, each with its name and its scenario keys."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from regsim.scenario.drugs import Drugs
from regsim.scenario.scenario import Scenario
from regsim.trials.endpoints import Endpoint
from regsim.trials.priors import BetaPrior, LognormalPrior, NormalPrior, Prior

Variations = Iterator[tuple[str, dict[str, Any]]]

EVERYONE_FREE = "every sponsor free to choose"
FACTORS = {"halved": 0.5, "doubled": 2}


def variations_of(scenario: Scenario) -> Variations:
    stakes = scenario.stakes
    yield from _of_spread(scenario, scenario.drugs) if scenario.drugs else _of_two_effects(scenario)
    for word, factor in FACTORS.items():
        yield f"loss ratio {word}", {"stakes.loss_ratio": stakes.loss_ratio * factor}

    largest = max(design.size for design in scenario.designs.values())
    # By default the largest trial then costs about a tenth of what there is to gain.
    to_gain = scenario.effects().share_working
    cost = 2 * stakes.patient_cost or float(f"{to_gain / largest / 10:.1g}")
    yield f"a patient costs {cost:g}", {"stakes.patient_cost": cost}
    yield from _of_money(scenario)

    if any(design.sizes != (largest,) for design in scenario.designs.values()):
        tables = {name: dict(each) | {"kind": each.kind} for name, each in scenario.designs.items()}
        for table, design in zip(tables.values(), scenario.designs.values(), strict=True):
            table[design.size_key] = largest
        yield f"equal trial sizes ({largest})", {"designs": tables}
    if groups := confined(scenario):
        yield EVERYONE_FREE, {f"sponsors.{i}.designs": list(scenario.designs) for i in groups}
    hidden = getattr(scenario.endpoint, "hidden", 0)
    if hidden and any(design.steerable for design in scenario.designs.values()):
        yield "hidden prognosis a quarter stronger", {"endpoint.hidden": hidden * 1.25}


def confined(scenario: Scenario) -> list[int]:
    """The groups that may not use every design."""
    return [
        index
        for index, sponsor in enumerate(scenario.sponsors)
        if sponsor.count and set(scenario.menu(sponsor)) != set(scenario.designs)
    ]


def _tidy(value: float) -> float:
    return float(f"{value:.10g}")


def _of_two_effects(scenario: Scenario) -> Variations:
    endpoint, truth = scenario.endpoint, scenario.truth
    # A prior is stood in for by twenty of its quantiles.
    count = 20 if isinstance(endpoint.alternative, Prior) else 1
    working, quantiles = scenario.effects().typical(works=True), (np.arange(count) + 0.5) / count
    distances = endpoint.statistic().effects(working, quantiles) - endpoint.null
    halved = [_tidy(endpoint.null + distance / 2) for distance in distances]
    shown = f" ({halved[0]:.4g})" if count == 1 else ""
    yield f"working drugs have half the effect{shown}", {"truth.effective": halved}
    drifted = _tidy(endpoint.null + endpoint.direction * np.median(abs(distances)) / 3)
    yield f"useless drugs drift from the null ({drifted:.4g})", {"truth.ineffective": drifted}
    shares = {
        "stakes.prior_effective": scenario.stakes.prior_effective,
        "truth.share": truth.share if truth else None,
    }
    for word, factor in FACTORS.items():
        changed = {key: p / (p + factor * (1 - p)) for key, p in shares.items() if p is not None}
        yield f"odds against a drug {word}", changed


def _of_spread(scenario: Scenario, drugs: Drugs) -> Variations:
    endpoint, real = scenario.endpoint, (scenario.truth and scenario.truth.effects) or drugs.effects
    halved = [{"weight": each.weight} | _halved(each.effect, endpoint) for each in real]
    yield "drugs have half the effect", {"truth": {"effects": halved}}
    if drugs.worthwhile is not None:
        for word, factor in FACTORS.items():
            worthwhile = _tidy(endpoint.scaled(drugs.worthwhile, factor))
            yield f"worthwhile effect {word} ({worthwhile:.4g})", {"drugs.worthwhile": worthwhile}
    other = "fixed" if drugs.utility == "proportional" else "proportional"
    yield f"{other} utility", {"drugs.utility": other}


def _halved(effect: float | Prior, endpoint: Endpoint) -> dict[str, Any]:
    """A component whose effects are half as far from the null; for a beta, in mean and sd."""
    if not isinstance(effect, Prior):
        return {"value": _tidy(endpoint.scaled(effect, 0.5))}
    table, null = effect.model_dump(), endpoint.null
    centre = endpoint.scaled(effect.centre(null), 0.5)
    if isinstance(effect, NormalPrior):
        table |= {"mean": _tidy(centre), "sd": effect.sd / 2}
    elif isinstance(effect, LognormalPrior):
        table |= {"median": _tidy(centre), "sd": effect.sd / 2}
    elif isinstance(effect, BetaPrior):
        old_mean = effect.centre(null)
        variance = old_mean * (1 - old_mean) / (effect.a + effect.b + 1) / 4
        patients = centre * (1 - centre) / variance - 1
        table |= {"a": _tidy(centre * patients), "b": _tidy((1 - centre) * patients)}
    return table


def _of_money(scenario: Scenario) -> Variations:
    earning = {i: s for i, s in enumerate(scenario.sponsors) if s.revenue != 1 and s.count}
    for word, factor in FACTORS.items() if earning else ():
        revenues = {
            f"sponsors.{index}.revenue": [
                [value * factor, chance] for value, chance in each.revenues
            ]
            for index, each in earning.items()
        }
        yield f"revenues {word}", revenues
    if piloting := [index for index, sponsor in earning.items() if sponsor.pilot]:
        yield "no pilots", {f"sponsors.{index}.pilot": 0 for index in piloting}
