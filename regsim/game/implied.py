"""The stakes that a p-value or an alpha rule takes for granted."""

import math
from dataclasses import dataclass

import numpy as np

from regsim.game.game import Game, Plan
from regsim.trials.alpha_rules import SMALLEST_SHAPE_ALPHA, AlphaRule, Shape
from regsim.trials.arrays import Floats
from regsim.trials.thresholds import PValue


@dataclass(frozen=True)
class ImpliedStakes:
    """The P·W at which a rule's level is the best within its family, for that design."""

    pw: float
    interval: tuple[float, float] | None
    """For one look at counts, the whole interval (low, high] of such values."""
    approximate: bool


def implied_stakes(game: Game, design: int, rule: PValue | AlphaRule) -> ImpliedStakes | None:
    """At the best level, the power that a little more alpha buys is P·W times that alpha.

    None if no other level changes the rule's alpha.
    """
    trial, stakes = game.trials[design], game.scenario.stakes
    key = "p" if isinstance(rule, PValue) else "alpha"

    def trade(log_factor: float) -> Floats:
        """Alpha, and power net of the cost of patients, at a multiple of the rule's level."""
        level = min(getattr(rule, key) * math.exp(log_factor), 0.999)
        moved = rule.but(**{key: max(level, SMALLEST_SHAPE_ALPHA * isinstance(rule, Shape))})
        result = game.characteristics(Plan(design, moved), moved)
        cost = stakes.patient_cost * (game.drugs.assumed @ result.expected_n)
        return np.array([result.approval[0], result.approval[1] - cost / stakes.prior_effective])

    # Simulated chances, and counts over many looks, move by jerks that a wide step smooths over.
    approximate = not trial.is_exact or (trial.statistic.discrete and len(trial.looks) > 1)
    here, steps = trade(0), [0.4 * 2**k for k in range(0 if approximate else -9, 6)]
    stricter, laxer = (
        next((moved for step in steps if (moved := trade(sign * step))[0] != here[0]), here)
        for sign in (-1, 1)
    )
    if laxer[0] == stricter[0]:
        return None

    def rate(start: Floats, end: Floats, otherwise: float) -> float:
        return float((end[1] - start[1]) / (end[0] - start[0])) if end[0] != start[0] else otherwise

    interval = rate(here, laxer, 0.0), rate(stricter, here, math.inf)
    one_count = trial.statistic.discrete and not approximate and interval[0] < interval[1]
    return ImpliedStakes(rate(stricter, laxer, 0.0), interval if one_count else None, approximate)
