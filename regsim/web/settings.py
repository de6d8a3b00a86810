"""The scenario's main settings as controls, and what moving each one changes."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from regsim.errors import InputError, naming, unknown
from regsim.scenario.files import as_table, read_scenario
from regsim.scenario.scenario import Scenario
from regsim.scenario.sponsors import Selfish
from regsim.trials.endpoints import Normal
from regsim.views.glossary import GLOSSARY

SELFISH_SHARE, WATCHING, SEED = "selfish", "watching", "seed"
EFFECT, WORD = "endpoint.alternative", "regulators.0.keeps_word"
MOST_STOPS = 500
MEANS = ("revenue", "trial_cost", "patient_cost", "capital", "pilot")
"""What sponsors who are added have in common with those who were there."""


class Setting(NamedTuple):
    key: str
    label: str
    help: str
    value: float
    low: float
    high: float
    step: float

    @property
    def stops(self) -> list[float]:
        """The values that its slider can take, which include its own."""
        count = round((self.high - self.low) / self.step) + 1
        steps = range(0, count, math.ceil(count / MOST_STOPS))
        return sorted({self.value, *(float(f"{self.low + k * self.step:.10g}") for k in steps)})


def settings_of(scenario: Scenario) -> dict[str, Setting]:
    """The sliders, by scenario key."""
    settings = *_of_drugs(scenario), *_of_designs(scenario), *_of_players(scenario)
    return {each.key: each for each in settings}


def _of_drugs(scenario: Scenario) -> Iterator[Setting]:
    endpoint, stakes = scenario.endpoint, scenario.stakes
    if isinstance(effect := endpoint.alternative, float):
        if endpoint.limits == (0, 1):
            span = 0.01, 0.99, 0.01
        else:
            step = float(f"{abs(effect - endpoint.null) / 10:.1g}")
            outward = math.copysign(step, effect - endpoint.null)
            nearest = 1 if isinstance(endpoint, Normal) else -30
            ends = endpoint.null + nearest * outward, endpoint.null + 30 * outward
            span = max(min(ends), endpoint.limits[0] + step), max(ends), step
        help = (
            f"The alternative. A useless drug's effect, the null, is {endpoint.null:.3g}. The "
            "further apart they are, the fewer patients it takes to tell them apart."
        )
        yield Setting(EFFECT, "Effect of a drug that works", help, effect, *span)
    if (chance := stakes.prior_effective) is not None:
        label = "Chance that a drug works"
        help = "The share of new drugs that work. The lower it is, the higher is P·W."
        yield Setting("stakes.prior_effective", label, help, chance, 0.01, 0.99, 0.01)
    loss, most = stakes.loss_ratio, max(10, math.ceil(2 * stakes.loss_ratio))
    yield Setting("stakes.loss_ratio", "Loss ratio W", GLOSSARY["W"], loss, 0.5, most, 0.5)


def _of_designs(scenario: Scenario) -> Iterator[Setting]:
    for name, design in scenario.designs.items():
        if len(design.sizes) > 1:
            continue  # the sponsors choose
        label, help = f"Patients in {name}", "Every trial of this design has this many."
        if not design.fixed_sample:
            label, help = f"Most patients in {name}", "A trial that has not stopped ends here."
        most = max(3 * design.size, 100)
        yield Setting(f"designs.{name}.{design.size_key}", label, help, design.size, 1, most, 1)


def _of_players(scenario: Scenario) -> Iterator[Setting]:
    selfish = sum(group.count for group in scenario.sponsors if isinstance(group, Selfish))
    help = "They want approval, whether or not the drug works. The others want what you want."
    share = selfish / scenario.sponsor_count
    yield Setting(SELFISH_SHARE, "Share of selfish sponsors", help, share, 0, 1, 0.05)
    keeps_word = scenario.regulators[0].keeps_word
    yield Setting(WORD, "Credibility", GLOSSARY["credibility"], keeps_word, 0, 1, 0.05)


def is_watching(scenario: Scenario) -> bool:
    return any(group.learner.kind == "record" for group in scenario.sponsors)


def changed(scenario: Scenario, as_written: Scenario, key: str, text: str) -> Scenario:
    """Only what a control could do is done, whatever an address asks for."""
    if key == WATCHING:
        return read_scenario(scenario, _watching(scenario, text == "1"))
    if key == SEED:
        if not (text.strip().isdecimal() and len(text) <= 18):
            raise InputError("The seed has to be a whole number of up to 18 digits, such as 1.")
        return scenario.but(seed=int(text))
    settings = settings_of(as_written)
    if key not in settings:
        raise unknown("setting", key, [*settings, WATCHING, SEED])
    value = _value(settings[key], text)
    refusal = f"“{settings[key].label}” cannot be {value:g}"
    if value == settings[key].value:
        return scenario
    if key == SELFISH_SHARE:
        return read_scenario(scenario, _selfish_share(scenario, value))
    if key == EFFECT and value == scenario.endpoint.null:
        raise InputError(f"{refusal}, because that is the effect of a useless drug.")
    if not key.startswith("designs."):
        with naming(refusal):
            return read_scenario(scenario, {key: value})
    # A design's name may hold dots, and its looks move with its size.
    name = key.removeprefix("designs.").rpartition(".")[0]
    try:
        resized = scenario.designs[name].resized(round(value))
        return scenario.but(designs=scenario.designs | {name: resized})
    except InputError:
        fault = "few" if value < settings[key].value else "many"
        raise InputError(f"{refusal}, because that is too {fault} for this design.") from None


def _value(setting: Setting, text: str) -> float:
    low, *_, high = setting.stops
    with suppress(ValueError):
        if low <= float(text) <= high:
            return float(text)
    raise InputError(f"“{setting.label}” has to be a number from {low:g} to {high:g}.")


def _watching(scenario: Scenario, watching: bool) -> dict[str, Any]:
    old, new = ("announcement", "record") if watching else ("record", "announcement")
    return {
        f"sponsors.{index}.learns_from": new
        for index, group in enumerate(scenario.sponsors)
        if group.learner.kind == old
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
        pairs = zip(groups, scenario.sponsors, strict=False)
        members = [group for group, kind in pairs if isinstance(kind, Selfish) == is_selfish]
        if not members:
            members = [newcomers | {key: groups[0][key] for key in MEANS}]
            groups += members
        for index, group in enumerate(members):
            group["count"] = (count + index) // len(members)
    return {"sponsors": groups}
