"""The one search for good thresholds. It sees a policy as a few numbers: log ratios.

Utility has several peaks, and cliffs where a sponsor changes its mind. The search therefore
*explores* a coarse grid of values, keeps the best point for each pattern of sponsors' choices,
and *climbs* from the most promising of these in turn. It is a search, and no proof.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import scipy

from regsim.game.objective import Objective
from regsim.game.offers import Response
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Floats

BAN = 700.0  # this log ratio stands for infinity
MOST_GRID_POINTS = 3000
# How close a climb gets to the top, and to a cliff: roughly at first, and finely from the best top.
ROUGHLY, FINELY = 2e-5, 1e-9


def ratio_at(log_ratio: float) -> float:
    return math.inf if log_ratio >= BAN else math.exp(log_ratio)


def ratios_at(log_ratios: Floats) -> Floats:
    return np.array([ratio_at(each) for each in log_ratios.tolist()])


def log_ratios_of(ratios: Floats) -> Floats:
    return np.log(np.maximum(ratios, math.exp(-BAN))).clip(max=BAN)


class Space(NamedTuple):
    """A set of policies."""

    policy: Callable[[Floats], Thresholds]
    """The one that these ratios stand for."""
    grids: list[Floats]
    """For each number, the values to explore."""
    smooth: bool
    """Whether chances change smoothly with the numbers."""
    finest_step: float
    tries: int
    """Roughly how many policies to try."""


Pattern = tuple[bytes, bool]
"""The sponsors' choices, and whether the limit on alpha is kept."""


class Candidate(NamedTuple):
    worth: float
    point: Floats


class Search:
    def __init__(self, objective: Objective, space: Space, tick: Callable[[], object]) -> None:
        self._objective, self._space, self._tick = objective, space, tick
        self._tried: dict[bytes, float] = {}
        self._count, self._budget = 0, space.tries
        self._by_pattern: dict[Pattern, Candidate] = {}
        self._climbed: dict[Pattern, float] = {}
        self._steps = np.array([_typical_gap(grid) for grid in space.grids])
        self.best = Candidate(-math.inf, np.full(len(space.grids), BAN))

    def run(self, starts: Iterable[Floats]) -> Floats:
        """The best ratios found."""
        grids = self._space.grids
        exhaustive = math.prod(map(len, grids)) <= MOST_GRID_POINTS
        if exhaustive:
            for point in product(*grids):
                self._try(np.array(point))
        for start in sorted(starts, key=self._try, reverse=True):
            if not exhaustive and self._count < self._budget / 2:  # leave half for climbing
                self._explore(start)
        self._climb_patterns(explore=not exhaustive)
        # What is left of the budget goes on fresh starts, three for each number.
        generator = np.random.default_rng(0)
        for _ in range(0 if exhaustive else 3 * len(grids)):
            if self._count < self._budget:
                self._explore(self._climb(self._shaken(self.best.point, generator)))
        self._climb_patterns(explore=not exhaustive)
        if self._space.smooth and self.best.worth > -math.inf:
            self._finish()
        return ratios_at(self.best.point)

    # Trying points

    def _response(self, point: Floats, error: float = 0.0) -> Response:
        self._count += 1
        self._tick()
        return self._objective.respond(self._space.policy(ratios_at(point)), error)

    def _try(self, point: Floats) -> float:
        key = point.tobytes()
        if key not in self._tried:
            response = self._response(point)
            utility, allowed = self._objective.utility(response), self._objective.allows(response)
            self._tried[key] = utility if allowed else -math.inf
            if self._tried[key] > self.best.worth:
                self.best = Candidate(utility, point)
            # A point past the limit on alpha counts too, as a climb may find a way back within it.
            pattern = self._pattern(response), allowed
            if utility > self._by_pattern.get(pattern, (-math.inf,))[0]:
                self._by_pattern[pattern] = Candidate(utility, point)
        return self._tried[key]

    def _pattern(self, response: Response) -> bytes:
        """Who does what, leaving out the slivers of a continuous signal."""
        types = self._objective.game.types
        if not len(types.panels):
            return response.chosen.tobytes()
        in_use = np.einsum("t,ta", types.chance, response.shares) > 0.005
        return response.chosen[~types.is_node].tobytes() + in_use.tobytes()

    def _most_promising(self) -> Pattern | None:
        tolerance = self._objective.precision.tolerance
        fresh = {
            pattern: candidate.worth
            for pattern, candidate in self._by_pattern.items()
            if candidate.worth > self._climbed.get(pattern, -math.inf) + tolerance
        }
        return max(fresh, key=fresh.__getitem__, default=None)

    # Exploring

    def _explore(self, point: Floats) -> None:
        """Move each number in turn to the best value on its grid, until none moves."""
        while self._count < self._budget:
            before = self._try(point)
            for index, grid in enumerate(self._space.grids):
                others = (np.where(np.arange(len(point)) == index, x, point) for x in grid)
                point = max([point, *others], key=self._try)
            if self._try(point) <= before + self._objective.precision.tolerance:
                return

    def _shaken(self, point: Floats, generator: np.random.Generator) -> Floats:
        """The point with about half its numbers drawn afresh, to get off a lesser peak."""
        fresh = [generator.choice(grid) for grid in self._space.grids]
        return np.where(generator.random(len(point)) < 0.5, fresh, point)

    # Climbing

    def _climb_patterns(self, explore: bool) -> None:
        """Climb from each pattern's best point, the best first, until that stops paying.

        More numbers make more peaks, so they allow more climbs that gain nothing.
        """
        tolerance, fruitless = self._objective.precision.tolerance, 0
        while fruitless < 3 * len(self._steps) - 1 and (pattern := self._most_promising()):
            before, (_, allowed) = self.best.worth, pattern
            self._climbed[pattern] = self._by_pattern[pattern].worth
            top = self._climb(self._by_pattern[pattern].point)
            reached = self._pattern(self._response(top)), True
            self._climbed[reached] = max(self._try(top), self._climbed.get(reached, -math.inf))
            if explore:
                self._explore(top)
            if self._count > self._budget:
                return
            if self.best.worth > before + tolerance:
                fruitless = 0
            elif allowed:
                fruitless += 1

    def _climb(self, point: Floats) -> Floats:
        return self._by_slopes(point, ROUGHLY) if self._space.smooth else self._by_steps(point, 1.0)

    def _finish(self) -> None:
        """Climb finely from each top that a rough climb cannot tell from the highest."""
        close = self.best.worth - 10 * ROUGHLY * self._objective.game.effects.share_working
        tops = [top for (_, allowed), top in self._by_pattern.items() if allowed]
        for top in sorted(tops, key=lambda each: -each.worth)[:3]:
            if top.worth > close:
                self._by_slopes(top.point, FINELY)
        # A sharp private signal makes a cliff that has no constraint to mark it.
        if len(self._objective.game.types.panels):
            self._budget = self._count + self._space.tries // 2
            self._by_steps(self.best.point, 1 / 64)

    def _by_steps(self, point: Floats, scale: float) -> Floats:
        """Take any step that gains, and halve the steps when none does."""
        tolerance = self._objective.precision.tolerance
        while scale * self._steps.max() > self._space.finest_step:
            here, largest_loss, moved = self._try(point), 0.0, False
            for direction in self._directions(point):
                step = scale * self._steps * direction
                while self._try(stepped := _moved(point, step)) > self._try(point) + tolerance / 10:
                    point, moved, step = stepped, True, 2 * step
                largest_loss = max(largest_loss, here - self._try(stepped))
            if self._count > self._budget or (not moved and largest_loss < tolerance):
                break
            if not moved:
                scale /= 2
        return point

    def _directions(self, point: Floats) -> Iterator[Floats]:
        """Each number alone; and along a cliff, pairs of them and all at once."""
        axes = list(np.eye(len(point))[point < BAN])
        if not self._space.smooth:
            pairs = [one + other for one, other in combinations(axes, 2)] if len(axes) <= 4 else []
            axes += pairs + ([sum(axes)] if len(axes) > 2 else [])
        for axis in axes:
            yield axis
            yield -axis

    def _by_slopes(self, start: Floats, accuracy: float) -> Floats:
        """The best point at which no sponsor has changed its mind, by SLSQP."""
        held = _HeldChoices(self._objective, self._response, start, accuracy)
        unit, axes = 4 * self._steps, np.eye(len(start))
        here = held.at(start)
        free = start < BAN
        for index in np.flatnonzero(free):  # a number that nothing depends on only slows the climb
            nudged = held.at(start + 1e-5 * unit * axes[index])
            free[index] = nudged.loss != here.loss or (nudged.room != here.room).any()
        if not free.any():
            return start

        def point_at(moves: Floats) -> Floats:
            return (start + (moves @ axes[free]) * unit).clip(-BAN, np.where(free, BAN - 1, BAN))

        found = scipy.optimize.minimize(
            lambda moves: held.at(point_at(moves)).loss,
            np.zeros(free.sum()),
            method="SLSQP",
            bounds=[(-8, 8)] * free.sum(),
            constraints={
                "type": "ineq",
                "fun": lambda moves: held.at(point_at(moves)).room - accuracy,
            },
            options={"eps": 1e-5, "ftol": accuracy / 2, "maxiter": 30},
        )
        # It may end a hair over a cliff, and the way back leads toward the start.
        retreats = (point_at(found.x * (1 - back)) for back in (0, 1e-7, 1e-5, 1e-3, 0.1))
        return next((each for each in retreats if self._try(each) > self._try(start)), start)


class _Standing(NamedTuple):
    loss: float
    room: Floats
    """How far each sponsor is from changing its mind, and each design from the limit on alpha."""


class _HeldChoices:
    """Utility if sponsors keep the choices that they make at `start`. That leaves no cliffs.

    Those with a continuous signal still respond, since they do so smoothly.
    """

    def __init__(
        self, objective: Objective, respond: Callable[[Floats, float], Response], start: Floats,
        accuracy: float,
    ) -> None:  # fmt: skip
        self._objective, self._respond = objective, respond
        self._scale = objective.game.effects.share_working  # of utilities, and roughly of payoffs
        self._error = accuracy * self._scale / 2
        self._types = np.flatnonzero(~objective.game.types.is_node)
        first = respond(start, 0.0)
        self._chosen, self._shares = first.chosen[self._types], first.shares[self._types]
        # Actions that a sponsor merely ties with stay tied: the two are the same trial.
        available = _with_no_trial(first.offers.available[self._types], True)
        self._rivals = available & (self._advantages(first) > 1e-11)
        self._known: dict[bytes, _Standing] = {}

    def _advantages(self, response: Response) -> Floats:
        """By [type][action], how much more the held action pays than that one."""
        payoffs = _with_no_trial(response.offers.payoff[self._types], 0.0)
        return payoffs[np.arange(len(payoffs)), self._chosen][:, None] - payoffs

    def at(self, point: Floats) -> _Standing:
        if (key := point.tobytes()) not in self._known:
            objective, response = self._objective, self._respond(point, self._error)
            response.shares[self._types] = self._shares
            advantages = self._advantages(response)[self._rivals] / self._scale
            alpha_room = objective.alpha_room(response)
            loss = -10 * response.total(objective.gains(response)) / self._scale
            self._known[key] = _Standing(loss, np.concatenate([advantages, alpha_room, [1.0]]))
        return self._known[key]


def _typical_gap(grid: Floats) -> float:
    gaps = np.diff(np.sort(grid[grid < BAN]))
    return float(np.median(gaps)) if len(gaps) else 1.0


def _moved(point: Floats, step: Floats) -> Floats:
    return (point + step).clip(-BAN, BAN)


def _with_no_trial(by_action: np.ndarray, value: float) -> np.ndarray:
    return np.concatenate([by_action, np.full((len(by_action), 1), value)], axis=1)
