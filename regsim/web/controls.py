"""The page's controls, as plain data for its template. Each shows what is really in force."""

import math
import textwrap
from typing import Any

import numpy as np

from regsim.game.game import room_under
from regsim.scenario.regulators import Committed
from regsim.scenario.scenario import Scenario
from regsim.trials.thresholds import ThresholdLike
from regsim.views.glossary import GLOSSARY
from regsim.views.wording import asks, is_ban, percent, significant
from regsim.web.choices import OWN, Choices, offered
from regsim.web.session import Session
from regsim.web.settings import SEED, WATCHING, is_watching, settings_of

Control = dict[str, Any]

SYMBOLS = {"fixed": "LR_f", "target": "LR_t"}
ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
POLICY_HELP = (
    "A policy is a threshold for every design. Pick one, or move single thresholds below. It "
    "applies from the next round, and the running totals start again there."
)


def controls(session: Session, choices: Choices, as_written: Scenario) -> dict[str, Any]:
    thresholds = [_threshold(session, design) for design in range(len(session.game.names))]
    announcement = [_policies(session, choices), *thresholds]
    settings = _settings(session.scenario, as_written)
    groups = [
        {"name": "announcement", "heading": "What you announce", "controls": announcement},
        {"name": "settings", "heading": "Settings (these restart the run)", "controls": settings},
    ]
    return {"source": choices.source, "address": choices.address, "groups": groups}


def _policies(session: Session, choices: Choices) -> Control:
    policies = offered(session.policies)
    own, meanings = policies[OWN], {}
    if isinstance(own, str):
        del policies[OWN]
    for name in policies:
        written = session.scenario.policies.get(name)
        meanings[name] = f"It {asks(written)}." if written else GLOSSARY[name]
    name = own if choices.policy == OWN and isinstance(own, str) else choices.policy
    moved = session.policy != session.policies.thresholds(policies[name])
    in_force = f"your thresholds, moved from {name}" if moved else name
    hint = f"The scenario's own policy is {own}." if isinstance(own, str) and own != name else ""
    if type(session.scenario.regulators[0]) is not Committed:
        in_force = f"learnt, starting from {in_force}"
        hint = "This regulator revises its thresholds by itself. Those below are the latest."
    return {
        "kind": "buttons",
        "key": "policy",
        "label": "Policy in force",
        "shown": in_force,
        "value": "" if moved else name,
        "options": meanings,
        "hint": hint,
        "help": POLICY_HELP,
    }


def _threshold(session: Session, design: int) -> Control:
    game, threshold = session.game, session.announced[design]
    name, kind = game.names[design], game.trials[design].design.kind
    is_ratio = isinstance(threshold, float) and threshold < math.inf
    ratio = threshold if isinstance(threshold, float) and is_ratio else game.pw
    deterrence = session.penalty.deterrence if design == session.focus else None
    hints = []
    if deterrence and deterrence < math.inf:
        where = " in the simpler game" if session.set_aside else ""
        hints.append(f"Above {significant(deterrence, 3)}, it deters selfish sponsors{where}.")
    if limit := game.scenario.stakes.max_alpha:
        hints.append(_on_the_limit(session, design, limit))
    symbol = f" ({SYMBOLS[name]})" if name in SYMBOLS else ""
    return {
        "kind": "slider",
        "key": f"ratio.{name}",
        "label": f"Threshold for {name}{symbol}",
        "shown": _shown(threshold),
        "value": ratio,
        "idle": not is_ratio,
        "live": True,
        "stops": _ratios(ratio, game.pw, deterrence),
        "ban": {"key": f"ban.{name}", "label": f"ban {name}", "value": is_ban(threshold)},
        "hint": " ".join(hints),
        "help": f"{name}: {GLOSSARY.get(kind, 'A design of this scenario.')} The slider sets the "
        f"likelihood ratio that its trials must reach. Approval breaks even at P·W, which is "
        f"{game.pw:.3g}. Lifting a ban brings back the threshold that it replaced.",
    }


def _shown(threshold: ThresholdLike) -> str:
    if is_ban(threshold):
        return "banned"
    if isinstance(threshold, float):
        return significant(threshold, 4)
    return textwrap.shorten(str(threshold), 70, placeholder=" …")


def _on_the_limit(session: Session, design: int, limit: float) -> str:
    alpha = session.alpha(design, session.announced[design])
    about = "" if session.game.actions[design].is_exact else "about "
    side = "over" if room_under(limit, alpha) < 0 else "within"
    return f"Its alpha is {about}{percent(alpha)}, {side} the limit of {percent(limit)}."


def _ratios(ratio: float, pw: float, deterrence: float | None) -> list[float]:
    """Round numbers around P·W, and then longer strides to beyond the point of deterrence."""
    centre = math.floor(math.log10(pw))
    decades = range(min(centre, 0) - 1, max(centre, 0) + 4)
    stops = [number * 10.0**decade for decade in decades for number in ROUND_NUMBERS]
    if deterrence and stops[-1] < 2 * deterrence < math.inf:
        count = min(math.ceil(4 * math.log10(2 * deterrence / stops[-1])), 24)
        stops += np.geomspace(stops[-1], 2 * deterrence, count + 1).tolist()
    return sorted({ratio, pw, *(float(f"{stop:.2g}") for stop in stops)})


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"


def _settings(scenario: Scenario, as_written: Scenario) -> list[Control]:
    now = settings_of(scenario)
    sliders = [
        {
            "kind": "slider",
            "key": key,
            "label": setting.label,
            "shown": _number(now[key].value),
            "value": now[key].value,
            "stops": sorted({now[key].value, *setting.stops}),
            "help": setting.help,
        }
        for key, setting in settings_of(as_written).items()
    ]
    watching = {
        "kind": "switch",
        "key": WATCHING,
        "label": "Sponsors watch your record",
        "value": is_watching(scenario),
        "help": "They go by what you have really approved, and not just by what you announce.",
    }
    seed = {
        "kind": "text",
        "key": SEED,
        "label": "Seed",
        "value": str(scenario.seed),
        "help": "Any whole number. The same seed gives the same drugs and patients.",
    }
    return [*sliders, watching, seed]
