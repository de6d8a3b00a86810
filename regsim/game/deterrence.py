"""What happens as one design's threshold rises while the others stay: who leaves, and the cost."""

import math
from dataclasses import dataclass

import numpy as np

from regsim.game.game import Game
from regsim.game.objective import SEARCH_SAMPLE
from regsim.game.outcome import SLIVER, expected
from regsim.game.paper import the_two_designs
from regsim.game.response import INDIFFERENCE
from regsim.game.search import BAN
from regsim.game.steps import same_interval
from regsim.scenario.policies import Thresholds, replaced
from regsim.scenario.sponsors import Selfish
from regsim.trials.arrays import Bools, Floats
from regsim.trials.attainable import has_steps, resolution

MOST_DECADES = 16


def tempted(game: Game, *designs: int) -> Bools:
    """The types of the selfish sponsors who may use all these designs."""
    selfish = np.array([isinstance(s, Selfish) and s.count > 0 for s in game.scenario.sponsors])
    may_use = np.all([game.actions[design].on_menu for design in designs], axis=0)
    return selfish[game.types.group] & may_use


def deterrence(game: Game, others: Thresholds, design: int, who: Bools) -> float | None:
    """The ratio above which none of these types takes a design, by bisection."""
    if not who.any():
        return None
    actions, centre = game.actions[design], math.log(game.pw)
    # A rare result of a pilot counts in full, but not a sliver of a continuous one.
    chances = np.where(game.types.is_node, game.types.chance, 1.0) * who

    def stay(log_ratio: float) -> bool:
        policy = replaced(others, design, math.exp(log_ratio))
        response = game.respond(policy, SEARCH_SAMPLE, error=INDIFFERENCE)
        return game.share_taking(response, design, chances) > SLIVER

    low, high = -BAN, BAN
    if stay(high):
        return math.inf
    if not stay(low):
        return 0.0
    precision = 1e-8 if actions.is_exact else 0.01
    while high - low > precision:
        middle = centre + math.sinh((math.asinh(low - centre) + math.asinh(high - centre)) / 2)
        step = middle, middle
        if has_steps(game.trials[design]):  # the whole step decides alike
            start, end = same_interval(actions, math.exp(middle))
            step = min(start + resolution(game.trials[design]), middle), max(end, middle)
        low, high = (step[1], high) if stay(middle) else (low, step[0])
    ratio = math.exp(min(low, BAN))
    return ratio if actions.is_exact else float(f"{ratio:.2g}")


def paper_deterrence(game: Game, fixed: int, target: int) -> float | None:
    """The LR_t above which selfish sponsors leave target, with fixed at P·W the only other way."""
    others = replaced((math.inf,) * len(game.names), fixed, game.pw)
    return deterrence(game, others, target, tempted(game, fixed, target))


def least_credibility(game: Game, fixed: int, target: int) -> float | None:
    """The `keeps_word` above which a ban deters every selfish sponsor who watches the record.

    Such a sponsor may call the bluff: stop at P·W, and win whenever the regulator gives way.
    """
    who = tempted(game, fixed, target)
    if not who.any():
        return None

    def payoffs(design: int, applied: float) -> Floats:
        actions = game.actions[design]
        return actions.expected(game.sponsor_weights, actions.events(game.pw, applied))[who]

    safe = payoffs(fixed, game.pw).max(axis=1, keepdims=True).clip(0)
    gives_way, holds_firm = payoffs(target, game.pw), payoffs(target, math.inf)
    return float(((gives_way - safe) / (gives_way - holds_firm).clip(1e-300)).max().clip(0, 1))


@dataclass(frozen=True)
class PenaltyCurve:
    """Utilities are per drug, as drugs really behave."""

    design: str
    pw: float
    ratio: Floats
    utility: Floats
    utility_se: Floats
    share: Floats
    """The share of drugs that are tried with this design."""
    deterrence: float | None
    """The ratio above which every selfish sponsor leaves the design, if that is on the curve."""


def penalised(game: Game) -> int:
    """The design whose threshold is LR_t: the first target design, or else the last design."""
    pair = the_two_designs(game)
    return pair[1] if pair else len(game.names) - 1


def penalty_curve(game: Game, others: Thresholds, design: int) -> PenaltyCurve:
    point, decades = deterrence(game, others, design, tempted(game, design)), 4
    if point is None or not 10**-MOST_DECADES < point / game.pw < 10**MOST_DECADES:
        point, around_point = None, []
    else:
        decades = max(decades, math.ceil(math.log10(point / game.pw) + 0.1))
        around_point = [point * (1 - 1e-7), point * (1 + 1e-6)]
        if point < game.pw / 2:  # costs deter even at P·W, so all that matters lies lower down
            around_point += np.geomspace(point / 1000, point, 60, endpoint=False).tolist()
    ratios = np.sort([*game.pw * 10 ** (np.arange(-6, 81) * decades / 80), *around_point])
    utilities, shares = [], []
    for ratio in ratios.tolist():
        response = game.respond(replaced(others, design, ratio), SEARCH_SAMPLE)
        utilities.append(expected(game, response, game.real_weights, SEARCH_SAMPLE))
        shares.append(game.share_taking(response, design, game.types.chance))
    means, errors = np.transpose(utilities)
    return PenaltyCurve(game.names[design], game.pw, ratios, means, errors, np.array(shares), point)
