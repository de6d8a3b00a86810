"""The quantities of Gandenberger's paper, for the first fixed and the first target design."""

import math
from dataclasses import dataclass

from regsim.game.actions import Plan
from regsim.game.game import Game
from regsim.game.weights import APPROVAL
from regsim.trials.designs import Fixed, Target


@dataclass(frozen=True)
class Paper:
    """Both designs are judged at P·W, at their largest sizes.

    Where effects vary, each error rate weighs them by what is at stake.
    """

    pw: float
    alpha: float
    """The fixed design's false-approval chance."""
    beta: float
    """The fixed design's chance of missing a drug that works."""
    delta_0: float
    """What the target design adds to alpha."""
    delta_a: float
    """What the target design adds to power."""
    delta: float
    """The target design's chance of missing a drug that works."""
    epsilon: float
    """How far the target design's false approvals fall short of the universal bound 1/(P·W)."""
    condition_holds: bool
    """Whether Δ0·P·W > Δa: at P·W, the regulator prefers the fixed design."""
    condition_margin: float
    """Δ0·P·W − Δa."""
    se: float
    """The largest standard error among the chances above; 0 if they are exact."""


def the_two_designs(game: Game) -> tuple[int, int] | None:
    fixed, target = (
        next((i for i, trial in enumerate(game.trials) if isinstance(trial.design, kind)), None)
        for kind in (Fixed, Target)
    )
    return None if fixed is None or target is None else (fixed, target)


def paper(game: Game, fixed: int, target: int) -> Paper:
    pw, effects = game.pw, game.effects
    sides = effects.at_stake(works=False), effects.at_stake(works=True)
    pair = game.actions[fixed], game.actions[target]
    (alpha, power), (target_alpha, target_power) = (
        [float(side @ actions.events(pw)[actions.steering_rule, -1, APPROVAL]) for side in sides]
        for actions in pair
    )
    simulated = [
        actions.characteristics(Plan(pw, rule=actions.steering_rule), pw)
        for actions in pair
        if not actions.is_exact
    ]
    delta_0, delta_a = target_alpha - alpha, target_power - power
    margin = delta_0 * effects.loss_over_gain - delta_a
    return Paper(
        pw=pw,
        alpha=alpha,
        beta=1 - power,
        delta_0=delta_0,
        delta_a=delta_a,
        delta=1 - target_power,
        epsilon=1 / pw - target_alpha,
        condition_holds=margin > 1e-12,
        condition_margin=margin,
        se=max(math.fsum(each.standard_error(side, 0.0) for each in simulated) for side in sides),
    )
