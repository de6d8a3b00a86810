"""The regulator's utility as one design's threshold rises, while the others stay."""

import math
from dataclasses import dataclass

import numpy as np

from regsim.errors import unknown
from regsim.game.curves import SEARCH_SAMPLE
from regsim.game.game import Game
from regsim.game.outcome import utility
from regsim.game.paper import the_two_designs
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.scenario.regulators import Thresholds, replaced
from regsim.trials.arrays import Floats

MOST_DECADES = 16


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
    """The ratio above which the largest share of sponsors leaves the design, if any does."""

    @property
    def deterrence_label(self) -> str:
        # Sponsors with pilots leave at several ratios.
        gradual = np.count_nonzero(np.diff(self.share) < -1e-6) > 1
        return f"deters {'most at' if gradual else 'above'} {float(f'{self.deterrence:.3g}'):g}"


def penalty_curve(scenario: ScenarioLike, design: str | None = None) -> PenaltyCurve:
    """Utility against the threshold of `design`, with every other design at P·W.

    By default this is LR_t: the threshold of the first target design, or else of the last design.
    """
    game = Game(read_scenario(scenario))
    if design is not None and design not in game.names:
        raise unknown("design", design, game.names)
    return curve_around(game, game.naive(), game.names.index(design) if design else penalised(game))


def penalised(game: Game) -> int:
    pair = the_two_designs(game)
    return pair[1] if pair else len(game.names) - 1


def curve_around(game: Game, others: Thresholds, design: int) -> PenaltyCurve:
    def policy(ratio: float) -> Thresholds:
        return replaced(others, design, ratio)

    def share(ratio: float) -> float:
        chosen = game.responses(policy(ratio), SEARCH_SAMPLE)
        return float((game.chances @ game.drugs.assumed)[chosen == design].sum())

    pw = game.scenario.stakes.pw
    # Four powers of ten above P·W, or further if sponsors hold out longer than that.
    in_the_end = share(math.inf) + 1e-6
    decades = next((d for d in range(4, MOST_DECADES) if share(pw * 10**d) <= in_the_end), 4)
    ratios = (pw * 10 ** (np.arange(-6, 81) * decades / 80)).tolist()
    departures, deterrence = -np.diff([share(ratio) for ratio in ratios]), None
    if departures.max() > 1e-6:
        low, high = ratios[departures.argmax() :][:2]
        halfway = share(low) - departures.max() / 2
        while high / low > 1 + 1e-6:
            middle = math.sqrt(low * high)
            low, high = (middle, high) if share(middle) > halfway else (low, middle)
        ratios, deterrence = sorted([*ratios, low, high]), low
    means, errors = np.transpose(
        [utility(game, policy(r), SEARCH_SAMPLE, true=True) for r in ratios]
    )
    shares = np.array([share(ratio) for ratio in ratios])
    return PenaltyCurve(game.names[design], pw, np.array(ratios), means, errors, shares, deterrence)
