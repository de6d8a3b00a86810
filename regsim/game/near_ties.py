"""Where a policy's worth rests on a sponsor who is all but indifferent."""

import math
from dataclasses import dataclass

import numpy as np

from regsim.game.game import Game
from regsim.game.objective import SEARCH_SAMPLE, Precision
from regsim.game.response import NO_TRIAL, worst_near_ties
from regsim.scenario.policies import Thresholds
from regsim.trials.evaluation import DEFAULT_SAMPLING
from regsim.trials.panels import PANEL_SIZE

NEAR = 1e-3  # of the chance that a drug works, which is the scale of payoffs and utilities

Choice = tuple[str, int] | None
"""A design and its size, or no trial."""


@dataclass(frozen=True)
class NearTie:
    group: str
    chosen: Choice
    other: Choice
    loss: float
    """What the regulator loses per drug if every sponsor in a near-tie goes the other way."""


def near_tie(game: Game, thresholds: Thresholds) -> NearTie | None:
    """The costliest one, if any matters."""
    types, response = game.types, game.respond(thresholds)
    near = NEAR * game.effects.share_working
    available, payoffs, gains, *_ = response.offers
    margins = np.full(types.count, near)
    others, losses = worst_near_ties(payoffs, gains, available, response.chosen, margins)
    # Some node is always close to a change of choice. Only a whole panel of them is a cliff.
    nodes = types.panels[:, None] + np.arange(PANEL_SIZE)
    losses[nodes[(losses[nodes] == 0).any(axis=1)]] = 0
    if losses.sum() < near:
        return None
    row = int(losses.argmax())
    return NearTie(*_named(game, row, response.chosen[row], others[row]), float(losses.sum()))


def close_calls(
    game: Game, precision: Precision, thresholds: Thresholds
) -> list[tuple[str, Choice, Choice]]:
    """The choices that another sample of simulated trials could reverse: who, and between what."""
    response = game.respond(thresholds)
    available, payoffs, *_ = response.offers
    errors = precision.margins * math.sqrt(SEARCH_SAMPLE.trials / DEFAULT_SAMPLING.trials)
    others, gaps = worst_near_ties(payoffs, payoffs, available, response.chosen, errors)
    rows = np.flatnonzero((gaps > 0) & (game.types.chance > 0)).tolist()
    return [_named(game, row, response.chosen[row], others[row]) for row in rows]


def _named(game: Game, row: int, chosen: int, other: int) -> tuple[str, Choice, Choice]:
    def choice(action: int) -> Choice:
        if action == NO_TRIAL:
            return None
        actions = game.actions[game.design_of[action]]
        return actions.name, actions.design.sizes[game.size_of[action]]

    return game.scenario.group_names()[game.types.group[row]], choice(chosen), choice(other)
