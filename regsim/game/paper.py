"""The quantities of Gandenberger's paper, for the first fixed and the first target design."""

import math
from dataclasses import dataclass

import numpy as np

from regsim.game.choice import choices
from regsim.game.curves import Curve
from regsim.game.game import Game, Plan
from regsim.scenario.sponsors import Selfish
from regsim.trials.designs import Fixed, Target
from regsim.trials.steps import TOP, ratio_at


@dataclass(frozen=True)
class Paper:
    """Both designs are judged at P·W."""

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
    se: float
    """The largest standard error among the chances above; 0 if they are exact."""


def the_two_designs(game: Game) -> tuple[int, int] | None:
    fixed, target = (
        next((i for i, trial in enumerate(game.trials) if isinstance(trial.design, kind)), None)
        for kind in (Fixed, Target)
    )
    return None if fixed is None or target is None else (fixed, target)


def paper(game: Game, fixed: int, target: int) -> Paper:
    pw = game.scenario.stakes.pw
    results = [game.characteristics(Plan(design, pw), pw) for design in (fixed, target)]
    (alpha, power), (target_alpha, target_power) = (r.approval[:2].tolist() for r in results)
    delta_0, delta_a = target_alpha - alpha, target_power - power
    return Paper(
        pw=pw,
        alpha=alpha,
        beta=1 - power,
        delta_0=delta_0,
        delta_a=delta_a,
        delta=1 - target_power,
        epsilon=1 / pw - target_alpha,
        condition_holds=delta_0 * pw > delta_a + 1e-12,
        se=float((results[0].approval_se + results[1].approval_se)[:2].max()),
    )


def _tempted(game: Game, fixed: int, target: int) -> np.ndarray:
    """The positions of the selfish sponsors who may choose between the two designs."""
    selfish = np.array([isinstance(s, Selfish) and s.count > 0 for s in game.scenario.sponsors])
    both = np.isin(game.ranks, (fixed, target)).sum(axis=1) == 2
    return np.flatnonzero(selfish[game.groups] & both)


def deterrence(game: Game, curve: Curve, fixed: int, target: int) -> float | None:
    """The LR_t above which every selfish sponsor leaves the target design, when LR_f = P·W."""
    if not len(tempted := _tempted(game, fixed, target)):
        return None
    pw, ranks = game.scenario.stakes.pw, game.ranks[tempted]
    ranks = ranks[np.isin(ranks, (fixed, target))].reshape(-1, 2)
    payoffs = np.zeros((len(game.trials), len(tempted)))
    payoffs[fixed] = game.sponsor_payoffs(fixed, pw, pw)[tempted]

    def stay(level: np.ndarray) -> bool:
        payoffs[target] = game.payoffs_from(target, curve.figures(level)[0])[tempted]
        return bool((choices(payoffs, ranks) == target).any())

    for _ in range(12):
        low, high = np.array([-TOP]), np.array([TOP])
        if stay(high) or not stay(low):
            return math.inf if stay(high) else 0.0
        while not np.isnan((halves := curve.split(low, high))[0][0]):
            end, start = halves
            if not stay(end):
                high = end
            elif stay(start):
                low = start
            else:
                low = high = end
        if not curve.refine(low[0]):
            break
    return ratio_at(low[0]) if curve.trial.is_exact else float(f"{ratio_at(low[0]):.2g}")


def least_credibility(game: Game, fixed: int, target: int) -> float | None:
    """The `keeps_word` above which a ban deters every selfish sponsor who watches the record.

    Such a sponsor may call the bluff: stop at P·W, and win whenever the regulator gives way.
    """
    if not len(tempted := _tempted(game, fixed, target)):
        return None
    pw = game.scenario.stakes.pw
    safe = game.sponsor_payoffs(fixed, pw, pw)[tempted].clip(0)
    gives_way = game.sponsor_payoffs(target, pw, pw)[tempted]
    holds_firm = game.sponsor_payoffs(target, pw, math.inf)[tempted]
    return float(((gives_way - safe) / (gives_way - holds_firm).clip(1e-300)).max().clip(0, 1))
