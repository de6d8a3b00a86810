"""Does penalising pay? The answers and the mechanism, as data."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from regsim.game.game import Game
from regsim.game.outcome import Outcome
from regsim.game.weights import APPROVAL, PATIENTS

Answer = Literal["pays", "loses", "no difference"]
Mechanism = Literal["deterrence", "stronger evidence", "both", "none"]
Obstacle = Literal["costs", "out of reach"]

LADDER = ("naive", "uniform", "blind", "tailored")
"""Each of these regulators may do all that the one before it may, and more."""
NOTICEABLE = 0.001  # a share of a group


@dataclass(frozen=True)
class Gain:
    """One policy's utility minus another's."""

    value: float
    se: float
    """An upper bound on the standard error; 0 if the utilities are exact."""
    answer: Answer

    @classmethod
    def of(cls, value: float, se: float, tolerance: float) -> "Gain":
        """A gain counts if it exceeds two standard errors, or else what the search can resolve."""
        if abs(value) <= (2 * se or 10 * min(tolerance, 1e-5)):
            return cls(value, se if value else 0.0, "no difference")
        return cls(value, se, "pays" if value > 0 else "loses")

    @classmethod
    def between(cls, one: Outcome, other: Outcome, tolerance: float, true: bool = False) -> "Gain":
        if true:
            value = one.true_utility - other.true_utility
            return cls.of(value, one.true_utility_se + other.true_utility_se, tolerance)
        return cls.of(one.utility - other.utility, one.utility_se + other.utility_se, tolerance)


@dataclass(frozen=True)
class Move:
    """A share of a group leaves one design for another. Either may be "no trial"."""

    group: str
    share: float
    left: str
    taken: str


@dataclass(frozen=True)
class Stay:
    """Groups that keep a design, although it is now approved less often."""

    groups: list[str]
    design: str
    samples_on: bool


@dataclass(frozen=True)
class Change:
    """What sponsors do differently under a policy than under the naive one."""

    moves: list[Move]
    stays: list[Stay]
    mechanism: Mechanism


@dataclass(frozen=True)
class Verdict:
    best: str
    """The best of the policies compared; of equals, the first. It keeps to any `max_alpha`."""
    ban: Gain
    """ban − naive: the paper's question."""
    penalty: Gain
    """optimal − uniform: what treating designs differently adds to asking more of everyone."""
    mechanism: Mechanism
    """How the optimal policy improves on the naive one."""
    ladder: dict[str, Gain]
    """What uniform, blind and tailored each add to the policy before."""
    changes: dict[str, Change]
    """Under the ban, and under the optimal policy."""
    no_trials: dict[str, Obstacle]
    """The policies under which nobody runs a trial, and why."""
    sentences: list[str] = field(default_factory=list)


def verdict(game: Game, policies: dict[str, Outcome], tolerance: float) -> Verdict:
    def gain(one: str, other: str) -> Gain:
        return Gain.between(policies[one], policies[other], tolerance)

    eligible = [
        name
        for name, each in policies.items()
        if name in ("uniform", "optimal")
        or (name != "informed" and not game.breaks_limit(each.announced))
    ]
    top = max(eligible, key=lambda name: policies[name].utility)
    changes = {name: change(game, policies["naive"], policies[name]) for name in ("ban", "optimal")}
    rungs = [name for name in LADDER if name in policies]
    return Verdict(
        best=next(name for name in eligible if gain(name, top).answer == "no difference"),
        ban=gain("ban", "naive"),
        penalty=gain("optimal", "uniform"),
        mechanism=changes["optimal"].mechanism,
        ladder={upper: gain(upper, lower) for lower, upper in pairwise(rungs)},
        changes=changes,
        no_trials={
            name: _obstacle(game, each) for name, each in policies.items() if not each.patients
        },
    )


def _obstacle(game: Game, outcome: Outcome) -> Obstacle:
    available = game.respond(outcome.announced).offers.available[game.types.chance > 0]
    return "costs" if available.any() else "out of reach"


def change(game: Game, before: Outcome, after: Outcome) -> Change:
    """The mechanism follows from the decisions, as two ratios may well decide alike."""
    stricter, stays = [], []
    for actions in game.actions:
        name = actions.name
        old, new = (actions.events(each.thresholds[name]) for each in (before, after))
        shift = (new - old) @ game.effects.chance
        if shift[..., APPROVAL].min() > -1e-12:
            continue
        stricter.append(name)
        groups = [
            group
            for group, shares in after.responses.items()
            if min(shares.get(name, 0), before.responses[group].get(name, 0)) > NOTICEABLE
        ]
        if groups and after.thresholds[name] != math.inf:
            stays.append(Stay(groups, name, bool(shift[..., PATIENTS].max() > 1e-9)))
    moves = _moves(before, after)
    deters = any(move.left in stricter for move in moves)
    if deters:
        return Change(moves, stays, "both" if stays else "deterrence")
    return Change(moves, stays, "stronger evidence" if stays else "none")


def _moves(before: Outcome, after: Outcome) -> list[Move]:
    moves = []
    for group, old in before.responses.items():
        new = after.responses[group]
        shifts = {design: new.get(design, 0) - old.get(design, 0) for design in old | new}
        left, taken = min(shifts, key=shifts.__getitem__), max(shifts, key=shifts.__getitem__)
        if shifts[taken] > NOTICEABLE:
            moves.append(Move(group, min(shifts[taken], -shifts[left]), left, taken))
    return moves
