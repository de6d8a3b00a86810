"""The scenario's main settings as sliders, and what moving each one changes."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from regsim.scenario.files import as_table, read_scenario
from regsim.scenario.scenario import Scenario
from regsim.scenario.sponsors import Selfish
from regsim.trials.endpoints import Normal

SELFISH_SHARE, WATCHING = "selfish share", "watching"


class Setting(NamedTuple):
    label: str
    value: float
    low: float
    high: float
    step: float


def settings_of(scenario: Scenario) -> dict[str, Setting]:
    """By scenario key. Each range is widened to take in the scenario's own value."""
    return {
        key: each._replace(low=min(each.low, each.value), high=max(each.high, each.value))
        for key, each in _settings(scenario)
    }


def _settings(scenario: Scenario) -> Iterator[tuple[str, Setting]]:
    endpoint, stakes = scenario.endpoint, scenario.stakes
    if isinstance(effect := endpoint.alternative, float):
        if endpoint.limits == (0, 1):
            span = 0.01, 0.99, 0.01
        else:
            step = float(f"{abs(effect - endpoint.null) / 10:.1g}")
            below = 0 if isinstance(endpoint, Normal) else -30
            ends = [
                endpoint.null + k * step * (1 if effect > endpoint.null else -1)
                for k in (below, 30)
            ]
            span = max(min(ends), endpoint.limits[0] + step), max(ends), step
        label = f"Effect if it works (null {endpoint.null:.3g})"
        yield "endpoint.alternative", Setting(label, effect, *span)
    for name, design in scenario.designs.items():
        if len(design.sizes) > 1:
            continue  # the sponsors choose
        label = f"Patients in {name}" + " (at most)" * (not design.fixed_sample)
        size = Setting(label, design.size, 1, max(3 * design.size, 100), 1)
        yield f"designs.{name}.{design.size_key}", size
    if stakes.prior_effective is not None:
        chance = Setting("Chance a drug works", stakes.prior_effective, 0.01, 0.99, 0.01)
        yield "stakes.prior_effective", chance
    yield "stakes.loss_ratio", Setting("Loss ratio W", stakes.loss_ratio, 0.5, 10.0, 0.5)
    selfish = sum(group.count for group in scenario.sponsors if isinstance(group, Selfish))
    yield (
        SELFISH_SHARE,
        Setting("Share of selfish sponsors", selfish / scenario.sponsor_count, 0.0, 1.0, 0.05),
    )
    keeps_word = Setting(
        "Credibility: keeps its word", scenario.regulators[0].keeps_word, 0.0, 1.0, 0.05
    )
    yield "regulators.0.keeps_word", keeps_word


def is_watching(scenario: Scenario) -> bool:
    return any(group.learns_from == "record" for group in scenario.sponsors)


def changed(scenario: Scenario, key: str, value: Any) -> Scenario:
    special: dict[str, Callable[[Scenario, Any], dict[str, Any]]] = {
        SELFISH_SHARE: _selfish_share,
        WATCHING: _watching,
    }
    if key in special:
        return read_scenario(scenario, special[key](scenario, value))
    if key.startswith(
        "designs."
    ):  # a design's name may hold dots, and its looks move with its size
        name = key.removeprefix("designs.").rpartition(".")[0]
        return scenario.but(
            designs=scenario.designs | {name: scenario.designs[name].resized(value)}
        )
    changes = {key: value}
    if key == "regulators.0.keeps_word" and value < 1 == scenario.regulators[0].keeps_word:
        changes |= _watching(scenario, True)  # credibility matters only to those who notice
    return read_scenario(scenario, changes)


def _watching(scenario: Scenario, watching: bool) -> dict[str, Any]:
    return {
        f"sponsors.{index}.learns_from": "record" if watching else "announcement"
        for index, group in enumerate(scenario.sponsors)
        if group.learns_from in ("announcement", "record")
    }


def _selfish_share(scenario: Scenario, share: float) -> dict[str, Any]:
    """Keep the number of sponsors, and add a group of whichever side is missing."""
    total, groups = scenario.sponsor_count, as_table(scenario.sponsors)
    careful = [name for name, design in scenario.designs.items() if design.fixed_sample][:1]
    sides: list[tuple[bool, int, dict[str, Any]]] = [
        (True, round(share * total), {"kind": "selfish"}),
        (False, total - round(share * total), {"kind": "humanitarian", "designs": careful or None}),
    ]
    for is_selfish, count, newcomers in sides:
        members = [
            g
            for g, kind in zip(groups, scenario.sponsors, strict=False)
            if isinstance(kind, Selfish) == is_selfish
        ]
        if not members:
            groups.append(newcomers)
        for index, group in enumerate(members or [newcomers]):
            group["count"] = (count + index) // max(len(members), 1)
    return {"sponsors": groups}
