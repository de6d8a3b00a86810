"""The one search for good thresholds. It sees a policy as a few numbers: log ratios.

Utility has several peaks, and cliffs where a sponsor changes its mind. The search therefore
*explores* a coarse ladder of values, keeps the best point for each pattern of sponsors' choices,
and *climbs* from the most promising of these in turn.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import scipy

from regsim.game.game import Response
from regsim.game.objective import Objective
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Floats

BAN = 700.0  # this log ratio stands for infinity
MOST_GRID_POINTS = 3000
SAFETY = 1e-9  # how far a climb stays from a cliff, in a sponsor's payoff or a share of the limit


def ratios_at(log_ratios: Floats) -> Floats:
    return np.where(log_ratios >= BAN, np.inf, np.exp(np.minimum(log_ratios, BAN)))


def log_ratios_of(ratios: Floats) -> Floats:
    return np.log(np.maximum(ratios, math.exp(-BAN))).clip(max=BAN)


class Space(NamedTuple):
    """A set of policies."""

    policy: Callable[[Floats], Thresholds]
    """The one that these ratios stand for."""
    ladders: list[Floats]
    """For each number, the values to explore."""
    smooth: bool
    """Whether chances change smoothly with the numbers."""
    finest_step: float
    tries: int
    """Roughly how many policies to try."""


class Candidate(NamedTuple):
    worth: float
    point: Floats


class Search:
    def __init__(self, objective: Objective, space: Space, tick: Callable[[], object]) -> None:
        self._objective, self._space, self._tick = objective, space, tick
        self._tried: dict[bytes, float] = {}
        self._count = 0
        self._by_pattern: dict[bytes, Candidate] = {}
        self._climbed: dict[bytes, float] = {}
        self._steps = np.array([_typical_gap(ladder) for ladder in space.ladders])
        self.best = Candidate(-math.inf, np.full(len(space.ladders), BAN))

    def run(self, starts: Iterable[Floats]) -> Floats:
        """The best ratios found."""
        ladders, tolerance = self._space.ladders, self._objective.precision.tolerance
        whole_grid = math.prod(map(len, ladders)) <= MOST_GRID_POINTS
        if whole_grid:
            for point in product(*ladders):
                self._try(np.array(point))
        for start in sorted(starts, key=self._try, reverse=True):
            if not whole_grid and self._count < self._space.tries / 3:
                self._explore(start)
        fruitless, patience = 0, 2 * len(ladders) - 1
        while fruitless < patience and (pattern := self._most_promising()) is not None:
            before = self.best.worth
            self._climbed[pattern] = self._by_pattern[pattern].worth
            top = self._climb(self._by_pattern[pattern].point)
            self._climbed[self._pattern(top, self._response(top))] = self._try(top)
            if not whole_grid:
                self._explore(top)
            fruitless = 0 if self.best.worth > before + tolerance else fruitless + 1
            if self._count > self._space.tries:
                break
        return ratios_at(self.best.point)

    # Trying points

    def _response(self, point: Floats) -> Response:
        self._count += 1
        self._tick()
        return self._objective.respond(self._space.policy(ratios_at(point)))

    def _try(self, point: Floats) -> float:
        key = point.tobytes()
        if key not in self._tried:
            response = self._response(point)
            worth = self._objective.worth(self._space.policy(ratios_at(point)), response)
            self._tried[key] = worth
            candidate, pattern = Candidate(worth, point), self._pattern(point, response)
            if worth > self._by_pattern.get(pattern, (-math.inf,))[0]:
                self._by_pattern[pattern] = candidate
            if worth > self.best.worth:
                self.best = candidate
        return self._tried[key]

    def _pattern(self, point: Floats, response: Response) -> bytes:
        """Who does what, leaving out the slivers of a continuous signal."""
        types = self._objective.game.types
        if not len(types.panels):
            return response.chosen.tobytes()
        in_use = types.chance @ response.shares > 0.005
        return response.chosen[~types.is_node].tobytes() + in_use.tobytes()

    def _most_promising(self) -> bytes | None:
        tolerance = self._objective.precision.tolerance
        fresh = {
            pattern: candidate.worth
            for pattern, candidate in self._by_pattern.items()
            if candidate.worth > self._climbed.get(pattern, -math.inf) + tolerance
        }
        return max(fresh, key=fresh.__getitem__, default=None)

    # Exploring

    def _explore(self, point: Floats) -> None:
        """Move each number in turn to the best value on its ladder, until none moves."""
        while self._count < self._space.tries:
            before = self._try(point)
            for index, ladder in enumerate(self._space.ladders):
                others = (np.where(np.arange(len(point)) == index, x, point) for x in ladder)
                point = max([point, *others], key=self._try)
            if self._try(point) <= before + self._objective.precision.tolerance:
                return

    # Climbing

    def _climb(self, point: Floats) -> Floats:
        if not (point < BAN).any():
            return point
        if not self._space.smooth:
            return self._by_steps(point, 1.0)
        point = max(point, self._by_slopes(point), key=self._try)
        # A sharp private signal makes a cliff that has no constraint to mark it.
        return self._by_steps(point, 1 / 16) if len(self._objective.game.types.panels) else point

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
            if self._count > self._space.tries or (not moved and largest_loss < tolerance):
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

    def _by_slopes(self, start: Floats) -> Floats:
        """The best point at which no sponsor has changed its mind, by SLSQP."""
        objective, types = self._objective, self._objective.game.types
        free, first = start < BAN, self._response(start)
        unit = 4 * self._steps[free]
        settled = np.flatnonzero(~types.is_node)
        held = first.chosen[settled]
        # Actions that a sponsor merely ties with stay tied: the two are the same trial.
        rivals = _with_no_trial(first.offers.available, True)[settled]
        rivals &= _advantages(first, settled, held) > 1e-11
        known: dict[bytes, tuple[float, Floats]] = {}

        def point_at(moves: Floats) -> Floats:
            point = start.copy()
            point[free] += moves * unit
            return point.clip(-BAN, np.where(free, BAN - 1, BAN))

        def loss_and_room(moves: Floats) -> tuple[float, Floats]:
            if (key := moves.tobytes()) not in known:
                response = self._response(point := point_at(moves))
                shares = response.shares.copy()
                shares[settled] = first.shares[settled]
                utility = np.vdot(shares[:, :-1], objective.gains(response))
                alpha_room = objective.alpha_room(self._space.policy(ratios_at(point)))
                room = np.append(_advantages(response, settled, held)[rivals], [*alpha_room, 1.0])
                known[key] = -scale * utility, room - SAFETY
            return known[key]

        scale = 10 / objective.game.effects.share_working
        tolerance = min(objective.precision.tolerance * scale / 100, SAFETY / 2)
        found = scipy.optimize.minimize(
            lambda moves: loss_and_room(moves)[0],
            np.zeros(free.sum()),
            method="SLSQP",
            bounds=[(-8, 8)] * free.sum(),
            constraints={"type": "ineq", "fun": lambda moves: loss_and_room(moves)[1]},
            options={"eps": 1e-5, "ftol": tolerance, "maxiter": 40},
        )
        # It may end a hair over a cliff, and the way back leads toward the start.
        retreats = (point_at(found.x * (1 - back)) for back in (0, 1e-7, 1e-5, 1e-3, 0.1))
        return next((each for each in retreats if self._try(each) > self._try(start)), start)


def _typical_gap(ladder: Floats) -> float:
    gaps = np.diff(np.sort(ladder[ladder < BAN]))
    return float(np.median(gaps)) if len(gaps) else 1.0


def _moved(point: Floats, step: Floats) -> Floats:
    return (point + step).clip(-BAN, BAN)


def _with_no_trial(by_action: np.ndarray, value: float) -> np.ndarray:
    return np.concatenate([by_action, np.full((len(by_action), 1), value)], axis=1)


def _advantages(response: Response, types: np.ndarray, held: np.ndarray) -> Floats:
    """By [type][action], how much more the held action pays than that one."""
    payoffs = _with_no_trial(response.offers.payoff[types], 0.0)
    return payoffs[np.arange(len(types)), held][:, None] - payoffs
