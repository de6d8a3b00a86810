"""The log thresholds that are worth exploring: those between which approval chances move."""

import math
from collections.abc import Callable

import numpy as np

from regsim.game.game import Game
from regsim.game.objective import SEARCH_SAMPLE
from regsim.game.search import BAN
from regsim.game.weights import APPROVAL
from regsim.trials.arrays import Floats

AROUND_PW = (-40, -10, -3, -1, 0, 0.25, 0.5, 1, 2, 4, 10, 40)


def grid(game: Game, values_wanted: int, tick: Callable[[], object]) -> Floats:
    """Rising log thresholds that end at a ban. Each new value halves the widest gap in chances."""
    centre = math.log(game.pw)
    sides = np.transpose([game.effects.given(works) for works in (False, True)])

    def chances(log_threshold: float) -> Floats:
        tick()
        ratio = math.exp(log_threshold)
        # Offers are remembered for longer than the events behind them, and the search needs them.
        for design in range(len(game.names)):
            game.offers(design, ratio, SEARCH_SAMPLE)
        events = [each.events(ratio, None, SEARCH_SAMPLE) for each in game.actions]
        approval = np.concatenate(
            [(each[..., APPROVAL, :] @ sides).mean(axis=0) for each in events]
        )
        return np.arcsin(np.sqrt(approval.clip(0, 1))).ravel()  # this magnifies both tails

    found = {centre + offset: chances(centre + offset) for offset in AROUND_PW}
    while len(found) < values_wanted - 1:
        values = np.array(sorted(found))
        stretched = np.arcsinh(values - centre)
        changes = abs(np.diff([found[value] for value in values.tolist()], axis=0)).max(axis=1)
        # Thresholds that pass most useless drugs seldom pay. And on counts a chance may jump, so a
        # narrow gap has to count for less.
        useless = np.array([found[value][::2].min() for value in values[1:].tolist()])
        widest = (changes * np.cos(useless) ** 8 * np.sqrt(np.diff(stretched))).argmax()
        middle = centre + math.sinh(stretched[widest : widest + 2].mean())
        if middle in found or not changes.any():
            break
        found[middle] = chances(middle)
    return np.array([*sorted(found), BAN])
