"""The best level of each classical family of group-sequential boundaries."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from regsim.game.objective import Objective
from regsim.game.outcome import expected
from regsim.game.search import Search, Space
from regsim.scenario.policies import Thresholds, replaced
from regsim.trials.alpha_rules import SMALLEST_SHAPE_ALPHA, AlphaRule, Shape, Spending
from regsim.trials.arrays import Floats
from regsim.trials.attainable import has_steps
from regsim.trials.trial import Trial

RuleAtLevel = Callable[..., AlphaRule]

SHAPES: dict[str, RuleAtLevel] = {
    "pocock": partial(Shape, shape="pocock"),
    "obrien-fleming": partial(Shape, shape="obrien-fleming"),
}
SPENDING: dict[str, RuleAtLevel] = {
    "pocock spending": partial(Spending, spending="pocock"),
    "obrien-fleming spending": partial(Spending, spending="obrien-fleming"),
    "hwang-shih-decani spending": partial(Spending, spending="hwang-shih-decani", gamma=-4),
}
MOST_LOOKS = 50
MOST_LOOKS_ON_COUNTS = 2000  # for spending, which on one arm's counts needs no normal boundary


@dataclass(frozen=True)
class BestLevel:
    """One design under one family, while the other designs keep their optimal thresholds."""

    threshold: AlphaRule
    utility: float
    utility_se: float
    chosen: bool
    """If no sponsor takes the design at this level, it merely deters."""


def takes_boundaries(trial: Trial) -> bool:
    design = trial.design
    return len(trial.looks) > 1 and design.follows_ratio and design.follows_goal()


def families_for(trial: Trial) -> dict[str, RuleAtLevel]:
    """The families that can be searched in a moment."""
    if not takes_boundaries(trial):
        return {}
    if len(trial.looks) <= MOST_LOOKS:
        return SHAPES | SPENDING
    return SPENDING if has_steps(trial) and len(trial.looks) <= MOST_LOOKS_ON_COUNTS else {}


def best_levels(
    objective: Objective, others: Thresholds, tick: Callable[[], object]
) -> dict[str, dict[str, BestLevel]]:
    """By design and by family. A family that cannot keep to `max_alpha` is left out."""
    game, found = objective.game, dict[str, dict[str, BestLevel]]()
    for design, trial in enumerate(game.trials):
        for name, rule_at in families_for(trial).items():
            space = _levels(objective, others, design, rule_at)
            policy = space.policy(Search(objective, space, tick).run([]))
            if objective.worth(policy) > -math.inf:
                response, rule = game.respond(policy), policy[design]
                assert isinstance(rule, AlphaRule)
                share = game.share_taking(response, design, game.types.chance)
                utility = expected(game, response, game.regulator_weights)
                best = BestLevel(rule, *utility, chosen=bool(share > 1e-9))
                found.setdefault(game.names[design], {})[name] = best
    return found


def _levels(objective: Objective, others: Thresholds, design: int, rule_at: RuleAtLevel) -> Space:
    """The one number is 1/alpha, and alpha has three significant digits."""
    game, highest = objective.game, objective.limit or 0.99
    trial = game.trials[design]
    sides = trial.endpoint.sides() if trial.either else 1

    def policy(ratios: Floats) -> Thresholds:
        alpha = max(min(float(f"{1 / ratios[0]:.3g}"), highest), SMALLEST_SHAPE_ALPHA)
        return replaced(others, design, rule_at(alpha=alpha, sides=sides))

    # The best alpha is seldom far above 1/(P·W), which is the most that a ratio of P·W can spend.
    # Steering can push it far lower.
    thirds = np.arange(-1, 20 if trial.design.steerable else 10)
    grid = -math.log(min(highest, 1 / game.pw)) + math.log(3) * thirds
    finest_step = max(objective.precision.finest_step, 0.002)
    return Space(policy, [grid], smooth=False, finest_step=finest_step, tries=60)
