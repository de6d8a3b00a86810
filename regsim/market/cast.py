"""Every kind of player that has been in a market, and the game that they make together."""

from collections.abc import Collection
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from regsim.game.game import Game
from regsim.game.response import NO_TRIAL
from regsim.market.draws import Draws
from regsim.scenario.sponsors import Sponsor


class Option(NamedTuple):
    """What a sponsor may choose. A *choice* is an option's index, or NO_TRIAL."""

    regulator: int
    design: int
    size: int
    """An index into the design's sizes."""
    calls_bluff: bool


class Options:
    """They are numbered by regulator first, so a new regulator changes no option's number."""

    def __init__(self, game: Game) -> None:
        self.shape = len(game.scenario.regulators), len(game.design_of), 2
        self.listed = [
            Option(regulator, int(game.design_of[action]), int(game.size_of[action]), bool(bluff))
            for regulator, action, bluff in np.ndindex(self.shape)
        ]
        self.index = np.arange(len(self.listed)).reshape(self.shape)
        """By [regulator][action][calls bluff]."""
        sizes = [game.actions[each.design].design.sizes[each.size] for each in self.listed]
        self.calls_bluff = np.array([each.calls_bluff for each in self.listed])
        # By choice. NO_TRIAL is -1, so it finds the entry at the end.
        self.regulator = np.array([*(each.regulator for each in self.listed), NO_TRIAL])
        self.design = np.array([*(each.design for each in self.listed), NO_TRIAL])
        self.size = np.array([*sizes, 0])
        self.rules = np.array([actions.rule_of for actions in game.actions])
        """By [design][sponsor type], the stopping rule with which it is run."""


class Group:
    """The sponsors of one kind and one class of agent."""

    def __init__(self, index: int, name: str, kind: Sponsor, agent_class: Any) -> None:
        self.index, self.name, self.kind, self.agent_class = index, name, kind, agent_class
        self.learner = kind.learner
        self.choose = self.learner.choose  # looking it up on a Pydantic model is slow
        self.joined = 0
        """How many have ever been founded in it."""


class Cast:
    """It only ever grows, so an index means the same in every round."""

    def __init__(self, game: Game, sponsor_class: type) -> None:
        self.scenario = scenario = game.scenario
        """The market's scenario, with the kinds that were added since."""
        self._sponsor_class = sponsor_class
        # Each gets its own copy of its kind, by which two groups that are alike are told apart.
        self.groups = [
            Group(index, name, kind.model_copy(), sponsor_class)
            for index, (name, kind) in enumerate(
                zip(scenario.group_names(), scenario.sponsors, strict=True)
            )
        ]
        self._prepare(game)

    def _prepare(self, game: Game) -> None:
        self.game, self.options, self.draws = game, Options(game), Draws(game)

    def update(self) -> None:
        """Make `game`, `options` and `draws` allow for the kinds that were added."""
        if self.game.scenario is not self.scenario:
            self._prepare(Game(self.scenario))

    def group_of(self, kind: Any, agent_class: type) -> Group:
        """The group that such a sponsor belongs to, which may be a new one."""
        for group in self.groups:
            if group.kind is kind and group.agent_class is agent_class:
                return group
        kind = Sponsor.parse(kind, "kind").model_copy(update={"count": 0})
        for group in self.groups:
            is_alike = type(group.kind) is type(kind) and group.agent_class is agent_class
            if is_alike and vars(group.kind) | {"count": 0} == vars(kind):
                return group
        index = self.place("sponsors", kind)
        stem = subclass_name(agent_class, self._sponsor_class) or kind.kind
        name = _unused(stem, [group.name for group in self.groups])
        self.groups.append(Group(index, name, kind, agent_class))
        return self.groups[index]

    def place(self, players: str, kind: Any, index: int | None = None, name: str = "") -> int:
        """Check a kind against the scenario, and list it among `players`: by default, last.

        `name` is for a kind that has none.
        """
        kinds = list(getattr(self.scenario, players))
        if name and not kind.name:
            kind = kind.but(name=_unused(name, [each.name for each in kinds]))
        if index is None:
            index = len(kinds)
        if index == len(kinds) or kinds[index] is not kind:
            kinds[index : index + 1] = [kind]
            self.scenario = self.scenario.but(**{players: kinds})
        return index


def subclass_name(agent_class: type, base: type) -> str:
    """The name that a user's own class lends to its players, and otherwise none."""
    return "" if agent_class is base else agent_class.__name__


def grown(totals: np.ndarray, shape: tuple[int, ...], start: int = 0) -> np.ndarray:
    """With entries for the players and options that have joined the cast."""
    if totals.shape == shape:
        return totals
    widths = [(0, new - old) for old, new in zip(totals.shape, shape, strict=True)]
    return np.pad(totals, widths, constant_values=start)


def _unused(stem: str, names: Collection[str]) -> str:
    """`stem`, with a number if that is taken."""
    if stem not in names:
        return stem
    return next(name for number in count(2) if (name := f"{stem} {number}") not in names)
