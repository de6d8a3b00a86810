"""The sponsors' best response, and its one rule for ties.

Payoffs are by [type][action]. `menus[group]` lists the actions that a group may take in its order
of preference, padded with -1. Running no trial pays 0, and comes last.
"""

import numpy as np

from regsim.trials.arrays import Bools, Floats, Ints, kernel
from regsim.trials.panels import POINTS, WEIGHTS, weigh_nodes

INDIFFERENCE = 1e-12
NO_TRIAL = -1


@kernel
def _best_action(payoffs: Floats, available: Bools, row: int, menus: Ints, group: int) -> int:
    """The first action on the group's menu that is as good as the best."""
    best, chosen = 0.0, NO_TRIAL
    for place in range(menus.shape[1]):
        action = menus[group, place]
        if action >= 0 and available[row, action]:
            best = max(best, payoffs[row, action])
    for place in range(menus.shape[1] - 1, -1, -1):
        action = menus[group, place]
        if action >= 0 and available[row, action] and payoffs[row, action] >= best - INDIFFERENCE:
            chosen = action
    return chosen


@kernel
def best_actions(payoffs: Floats, available: Bools, menus: Ints, groups: Ints) -> Ints:
    chosen = np.empty(len(payoffs), np.int64)
    for row in range(len(payoffs)):
        chosen[row] = _best_action(payoffs, available, row, menus, groups[row])
    return chosen


@kernel
def _best_between_nodes(
    point: float, payoffs: Floats, available: Bools, menus: Ints, group: int,
    weights: Floats, interpolated: Floats,
) -> int:  # fmt: skip
    """The best action at a point from -1 to 1 in a panel, given the payoffs at its nodes.

    The last two are spare arrays, like `POINTS` and like `payoffs`.
    """
    weigh_nodes(point, weights)
    nearest = 0
    for node in range(len(POINTS)):
        if weights[node] > weights[nearest]:
            nearest = node
    for action in range(payoffs.shape[1]):
        total = 0.0
        for node in range(len(POINTS)):
            total += weights[node] * payoffs[node, action]
        interpolated[nearest, action] = total
    return _best_action(interpolated, available, nearest, menus, group)


@kernel
def _move_shares(shares: Floats, point: float, left: int, taken: int) -> None:
    """From `point` to the panel's end, sponsors take one action in place of another."""
    weights, half = np.empty(len(POINTS)), (1 - point) / 2
    for inner in range(len(POINTS)):
        weigh_nodes(point + half * (1 + POINTS[inner]), weights)
        for node in range(len(POINTS)):
            moved = half * WEIGHTS[inner] * weights[node] / WEIGHTS[node]
            shares[node, left] -= moved
            shares[node, taken] += moved


@kernel
def _split_panel(
    shares: Floats, chosen: Ints, payoffs: Floats, available: Bools, menus: Ints, group: int
) -> None:
    """Find by bisection each signal at which the choice changes, and share the nodes out."""
    panel = payoffs, available, menus, group, np.empty(len(POINTS)), np.empty(payoffs.shape)
    start = -1.0
    current = _best_between_nodes(start, *panel)
    shares[:] = 0.0
    shares[:, current] = 1.0
    for node in range(len(POINTS) + 1):
        if node < len(POINTS):
            end, at_end = POINTS[node], chosen[node]
        else:
            end, at_end = 1.0, _best_between_nodes(1.0, *panel)
        changes = 0
        while current != at_end:
            switch, following = end, at_end
            while switch - start > 1e-10 and changes < menus.shape[1]:  # more would be rounding
                middle = (start + switch) / 2
                there = _best_between_nodes(middle, *panel)
                if there == current:
                    start = middle
                else:
                    switch, following = middle, there
            _move_shares(shares, switch, current, following)
            start, current = switch, following
            changes += 1
        start = end


def best_response(
    payoffs: Floats, available: Bools, menus: Ints, groups: Ints, panels: Ints
) -> tuple[Ints, Floats]:
    """Each type's action, and by [type][action] its share in each; the last column is no trial.

    On a continuous signal the types are quadrature nodes, and choices change between them. The
    nodes of such a panel are shared out so that a sum over them is the integral up to the change.
    """
    chosen = best_actions(payoffs, available, menus, groups)
    shares = np.zeros((len(payoffs), payoffs.shape[1] + 1))
    shares[np.arange(len(payoffs)), chosen] = 1.0
    if len(panels):  # so that games without them never wait for this to compile
        _split_panels(shares, chosen, payoffs, available, menus, groups, panels)
    return chosen, shares


@kernel
def _split_panels(
    shares: Floats, chosen: Ints, payoffs: Floats, available: Bools, menus: Ints, groups: Ints,
    panels: Ints,
) -> None:  # fmt: skip
    for first in panels:
        last = first + len(POINTS)
        for row in range(max(first - 1, 0), min(last + 1, len(chosen))):
            if chosen[row] != chosen[first]:
                _split_panel(
                    shares[first:last], chosen[first:last], payoffs[first:last],
                    available[first:last], menus, groups[first],
                )  # fmt: skip
                break


@kernel
def worst_near_ties(
    payoffs: Floats, gains: Floats, available: Bools, chosen: Ints, margins: Floats
) -> tuple[Ints, Floats]:
    """Of the actions within a type's margin of its choice, the one that is worst for the regulator.

    Also what the regulator loses by it. `gains` is the regulator's, by [type][action].
    """
    worst, losses = chosen.copy(), np.zeros(len(chosen))
    for row, action in enumerate(chosen):
        payoff = 0.0 if action == NO_TRIAL else payoffs[row, action]
        gain = 0.0 if action == NO_TRIAL else gains[row, action]
        if payoff < margins[row] and gain > 0:
            worst[row], losses[row] = NO_TRIAL, gain
        for other in range(payoffs.shape[1]):
            near = available[row, other] and payoffs[row, other] > payoff - margins[row]
            if near and gain - gains[row, other] > losses[row]:
                worst[row], losses[row] = other, gain - gains[row, other]
    return worst, losses
