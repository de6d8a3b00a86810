"""Beyond a constant ratio: the best level of each family of boundaries, and the ceiling."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from regsim.game.curves import SEARCH_SAMPLE
from regsim.game.game import Game
from regsim.game.outcome import utility
from regsim.scenario.regulators import Thresholds, replaced
from regsim.trials.alpha_rules import SMALLEST_SHAPE_ALPHA, AlphaRule, Shape, Spending
from regsim.trials.designs import Fixed
from regsim.trials.endpoints import Normal
from regsim.trials.evaluation import DEFAULT_SAMPLING, evaluate
from regsim.trials.schema import MOST_PATIENTS
from regsim.trials.statistics.allocated import Allocated
from regsim.trials.trial import Trial

Family = Callable[..., AlphaRule]

SHAPES: dict[str, Family] = {
    "pocock": partial(Shape, shape="pocock"),
    "obrien-fleming": partial(Shape, shape="obrien-fleming"),
}
SPENDING: dict[str, Family] = {
    "pocock spending": partial(Spending, spending="pocock"),
    "obrien-fleming spending": partial(Spending, spending="obrien-fleming"),
    "hwang-shih-decani spending": partial(Spending, spending="hwang-shih-decani", gamma=-4),
}
MOST_LOOKS = 50
MOST_LOOKS_ON_COUNTS = 2000  # for spending, which on counts needs no normal boundary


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


def families_for(trial: Trial) -> dict[str, Family]:
    """The families that can be searched in a moment."""
    if len(trial.looks) <= MOST_LOOKS:
        return SHAPES | SPENDING
    return SPENDING if trial.statistic.discrete and len(trial.looks) <= MOST_LOOKS_ON_COUNTS else {}


def best_levels(game: Game, optimal: Thresholds) -> dict[str, dict[str, BestLevel]]:
    """By design and by family. A family that cannot keep to `max_alpha` is left out."""
    found: dict[str, dict[str, BestLevel]] = {}
    for design, trial in enumerate(game.trials):
        for name, family in families_for(trial).items() if takes_boundaries(trial) else ():
            if level := _best_level(game, optimal, design, family):
                found.setdefault(game.names[design], {})[name] = level
    return found


def _best_level(game: Game, others: Thresholds, design: int, family: Family) -> BestLevel | None:
    """Scan alpha on a log scale, and close in on the best, to three significant digits."""
    trial, highest = game.searched[design], game.scenario.stakes.max_alpha or 0.99

    def policy(alpha: float) -> Thresholds:
        rule = family(alpha=alpha, sides=trial.endpoint.sides())
        return replaced(others, design, rule)

    @cache
    def worth(alpha: float) -> float:
        if game.breaks_limit(thresholds := policy(alpha), SEARCH_SAMPLE):
            return -math.inf
        return utility(game, thresholds, SEARCH_SAMPLE)[0]

    def level(alpha: float) -> float:
        return max(min(float(f"{alpha:.3g}"), highest), SMALLEST_SHAPE_ALPHA)

    # The best alpha is below 1/(P·W), which is what the worst boundary at P·W can spend.
    step, top = math.log(3), min(highest, 1 / game.scenario.stakes.pw)
    # Steering can push it far lower.
    depth = 20 if trial.design.steerable else 10
    best = max((level(top / 3**k) for k in range(-1, depth)), key=worth)
    if worth(best) == -math.inf:
        return None
    while step > (0.004 if trial.is_exact else 0.2):  # any closer is noise
        step /= 2
        best = max(best, level(best * math.exp(step)), level(best / math.exp(step)), key=worth)
    rule = policy(best)[design]
    assert isinstance(rule, AlphaRule)
    chosen = game.chances[game.responses(policy(best)) == design].any()
    return BestLevel(rule, *utility(game, policy(best), DEFAULT_SAMPLING), bool(chosen))


def ceiling(game: Game) -> float | None:
    """The utility that no policy can pass: one analysis of all the patients there could be, free.

    Steering puts the hidden prognosis into the data, which this bound leaves out, so it is None.
    """
    scenario, endpoint, family = game.scenario, game.scenario.endpoint, game.trials[0].statistic
    if getattr(endpoint, "hidden", 0) and any(trial.design.steerable for trial in game.trials):
        return None
    if isinstance(family, Allocated):  # as if every covariate were perfectly balanced
        _, _, effect, slope = family.hypothesis
        endpoint = Normal(null=0, alternative=math.hypot(effect, slope), sd=1, arms=2)
    largest = max(trial.design.size for trial in game.trials) + max(game.pilots, default=0)
    size, stakes = min(largest, MOST_PATIENTS), scenario.stakes
    alpha, power = evaluate(Fixed(n=size), endpoint, stakes.pw).approval.tolist()
    return stakes.prior_effective * (power - stakes.pw * alpha)
