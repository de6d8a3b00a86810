"""The stakes that a p-value or an alpha rule takes for granted."""

import math
from dataclasses import dataclass

import numpy as np

from regsim.game.game import Game
from regsim.scenario.policies import Thresholds
from regsim.trials.alpha_rules import SMALLEST_SHAPE_ALPHA
from regsim.trials.arrays import Floats
from regsim.trials.attainable import has_steps, is_smooth
from regsim.trials.thresholds import Threshold, as_threshold


@dataclass(frozen=True)
class ImpliedStakes:
    """The P·W at which a rule's level is the best within its family, for that design."""

    pw: float
    interval: tuple[float, float] | None
    """For one look at counts, the whole interval (low, high] of such values."""
    approximate: bool


def implied_stakes(game: Game, thresholds: Thresholds) -> dict[str, ImpliedStakes]:
    """For each design whose threshold is one error rate, at the design's largest size."""
    found = {}
    for design, rule in enumerate(map(as_threshold, thresholds)):
        key = rule.error_rate_key
        if key and isinstance(getattr(rule, key), float) and not rule.is_ban:
            found[game.names[design]] = _at_level(game, design, rule, key)
    return {name: stakes for name, stakes in found.items() if stakes}


def _at_level(game: Game, design: int, rule: Threshold, key: str) -> ImpliedStakes | None:
    """At the best level, the power that a little more alpha buys is P·W times that alpha.

    None if no other level changes the rule's alpha.
    """
    actions, trial, effects = game.actions[design], game.trials[design], game.effects
    level = getattr(rule, key)

    def trade(log_factor: float) -> Floats:
        """Alpha, and power net of the cost of patients, at a multiple of the rule's level."""
        floor = SMALLEST_SHAPE_ALPHA if level >= SMALLEST_SHAPE_ALPHA else 0.0
        moved = rule.but(**{key: min(max(level * math.exp(log_factor), floor), 0.999)})
        approval, patients, _ = actions.events(moved)[actions.steering_rule, -1]
        cost = game.scenario.stakes.patient_cost * (effects.chance @ patients)
        power = effects.at_stake(works=True) @ approval - cost / effects.share_working
        return np.array([effects.at_stake(works=False) @ approval, power])

    # Simulated chances, and counts over many looks, move by jerks that a wide step smooths over.
    one_count = has_steps(trial) and len(trial.looks) == 1
    approximate = not (is_smooth(trial) or one_count)
    here, steps = trade(0), [0.4 * 2**k for k in range(0 if approximate else -9, 6)]
    stricter, laxer = (
        next((moved for step in steps if (moved := trade(sign * step))[0] != here[0]), here)
        for sign in (-1, 1)
    )
    if laxer[0] == stricter[0]:
        return None

    def rate(start: Floats, end: Floats, otherwise: float) -> float:
        return float((end[1] - start[1]) / (end[0] - start[0])) if end[0] != start[0] else otherwise

    low, high = rate(here, laxer, 0.0), rate(stricter, here, math.inf)
    interval = (low, high) if one_count and low < high else None
    return ImpliedStakes(rate(stricter, laxer, 0.0), interval, approximate)
