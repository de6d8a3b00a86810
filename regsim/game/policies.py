"""The named policies of one game: what each announces."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from regsim.game.boundaries import BestLevel, best_levels
from regsim.game.game import Game
from regsim.game.grid import grid
from regsim.game.objective import Objective, Precision
from regsim.game.proof import Proof
from regsim.game.rounding import simplest
from regsim.game.schedules import Schedules, as_schedule
from regsim.game.search import BAN, Search, Space, log_ratios_of
from regsim.game.steps import Steps, steps_of
from regsim.scenario.policies import (
    CONSTANT_POLICIES,
    SCHEDULE_POLICIES,
    Policy,
    Thresholds,
    replaced,
)
from regsim.trials.arrays import Floats
from regsim.trials.thresholds import as_threshold

GRID_SIZE, SIMULATED_GRID_SIZE, SCHEDULE_GRID_SIZE = 40, 20, 16
TRIES_FOR_EACH_DESIGN, TRIES_FOR_A_SCHEDULE = 1200, 3600
SIMULATED_TRIES_FOR_EACH_DESIGN = 400  # a simulation's noise hides the small peaks


class Policies:
    """Each is found when it is first asked for. `tick` is called for each policy that is tried."""

    def __init__(self, game: Game, tick: Callable[[], object] = lambda: None) -> None:
        self.game, self.precision, self.tick = game, Precision(game), tick
        self.proven = True
        """Whether all the constant ratios so far are the best of every attainable threshold."""

    def to_compare(self) -> dict[str, Policy]:
        scenario = self.game.scenario
        names = [*CONSTANT_POLICIES, *(SCHEDULE_POLICIES if scenario.schedules else ())]
        own = scenario.regulators[0].policy
        if own in SCHEDULE_POLICIES and own not in names:
            names.append(own)
        if scenario.truth:
            names.append("informed")
        found: dict[str, Policy] = {name: name for name in (*names, *scenario.policies)}
        return found if isinstance(own, str) else found | {"own": own}

    def thresholds(self, policy: Policy) -> Thresholds:
        """What a policy's name, or a table of thresholds, announces."""
        if isinstance(policy, str):
            policy = self.game.scenario.policies.get(policy, policy)
        if isinstance(policy, str):
            return getattr(self, policy)
        return tuple(policy[name] for name in self.game.names)

    def objective(self, informed: bool = False) -> Objective:
        return Objective(self.game, self.precision, self.game.scenario.stakes.max_alpha, informed)

    # Constant ratios

    @property
    def naive(self) -> Thresholds:
        return self.game.naive()

    @property
    def ban(self) -> Thresholds:
        return self.game.ban()

    @cached_property
    def uniform(self) -> Thresholds:
        return self._best_ratios(self.objective(), uniform=True)

    @cached_property
    def optimal(self) -> Thresholds:
        return self._best_ratios(self.objective(), self.uniform)

    @cached_property
    def unlimited(self) -> Thresholds:
        """The optimal policy without `max_alpha`."""
        return self._best_ratios(Objective(self.game, self.precision, None), self.optimal)

    @cached_property
    def informed(self) -> Thresholds:
        """The optimal policy of a regulator who knows how drugs really behave."""
        if self.game.scenario.truth is None:
            return self.optimal
        return self._best_ratios(self.objective(informed=True), self.optimal)

    @cached_property
    def informed_uniform(self) -> Thresholds:
        if self.game.scenario.truth is None:
            return self.uniform
        return self._best_ratios(self.objective(informed=True), uniform=True)

    @cached_property
    def _steps(self) -> list[Steps] | None:
        return steps_of(self.game)

    @cached_property
    def _grid(self) -> Floats:
        size = SIMULATED_GRID_SIZE if self.precision.is_simulated else GRID_SIZE
        return grid(self.game, size, self.tick)

    def _best_ratios(
        self, objective: Objective, *simpler: Thresholds, uniform: bool = False
    ) -> Thresholds:
        """A ratio for each design, or one for all. A simpler policy wins a tie."""
        designs = len(self.game.names)
        numbers = 1 if uniform else designs

        def policy(ratios: Floats) -> Thresholds:
            return tuple(ratios.tolist() * (designs // numbers))

        plain = [self.naive, *simpler, *([] if uniform else [self.ban]), (math.inf,) * designs]
        ratios, proven = np.full(numbers, np.inf), False
        if self._steps:
            ratios, proven = Proof(objective, self._steps, uniform).run()
        if not proven:
            self.proven = False
            starts = [log_ratios_of(np.array(each[:numbers])) for each in (policy(ratios), *plain)]
            alone = np.where(np.eye(numbers, dtype=bool), math.log(self.game.pw), BAN)
            simulated = self.precision.is_simulated
            tries = SIMULATED_TRIES_FOR_EACH_DESIGN if simulated else TRIES_FOR_EACH_DESIGN
            space = self._space(policy, [self._grid] * numbers, tries * numbers)
            ratios = Search(objective, space, self.tick).run([*starts, *alone])

        # These were not tuned to a simulation's sample, so they need no allowance for its noise.
        worths = [objective.worth(each, cautious=False) for each in plain]
        goal = max(objective.worth(policy(ratios)), *worths) - self.precision.tolerance
        # A search can find a gain that is too small for the verdict to count.
        unnoticed = 0.0 if self.precision.is_simulated else 5 * self.precision.tolerance
        for each, worth in zip(plain, worths, strict=True):
            if worth >= goal - unnoticed:
                return each
        first_choices = [self.game.pw, math.inf, 1.0]
        return policy(simplest(ratios, lambda r: objective.worth(policy(r)) >= goal, first_choices))

    def _space(
        self, policy: Callable[[Floats], Thresholds], grids: list[Floats], tries: int
    ) -> Space:
        return Space(policy, grids, self.precision.is_smooth, self.precision.finest_step, tries)

    # Thresholds that vary by look

    @cached_property
    def boundaries(self) -> dict[str, dict[str, BestLevel]]:
        """By design and by family of boundaries, while the others keep their optimal ratios."""
        return best_levels(self.objective(), self.optimal, self.tick)

    @cached_property
    def blind(self) -> Thresholds:
        """The best schedule that is the same for every design."""
        if len(self.game.names) == 1:
            return self.tailored
        return self._best_schedule(Schedules(self.game, blind=True), [self.uniform])

    @cached_property
    def tailored(self) -> Thresholds:
        """The best schedule for each design."""
        game, rivals = self.game, [self.optimal]
        if len(game.names) > 1:
            rivals.insert(0, self.blind)
        for name, families in self.boundaries.items():
            design = game.names.index(name)
            rivals += [replaced(self.optimal, design, f.threshold) for f in families.values()]
        for policy in self.to_compare().values():
            if isinstance(policy, dict) or policy in game.scenario.policies:
                thresholds = self.thresholds(policy)
                if all(as_threshold(each).trials == 1 for each in thresholds):
                    rivals.append(thresholds)
        return self._best_schedule(Schedules(game, blind=False), rivals)

    def _best_schedule(self, schedules: Schedules, rivals: Sequence[Thresholds]) -> Thresholds:
        """`rivals` are policies that it must match."""
        game, objective = self.game, self.objective()
        starts = [schedules.point(each) for each in (*rivals, self.optimal, self.naive)]
        starts += schedules.single_analyses()
        grids = schedules.grids(self._grid, SCHEDULE_GRID_SIZE)
        space = self._space(schedules.policy, grids, TRIES_FOR_A_SCHEDULE)
        ratios = Search(objective, space, self.tick).run(starts)

        rival = max(rivals, key=objective.worth)
        searched = objective.worth(schedules.policy(ratios))
        goal = max(searched - self.precision.tolerance, objective.worth(rival) - 1e-12)

        def will_do(policy: Thresholds) -> bool:
            return objective.worth(policy) >= goal

        found = rival
        if not will_do(rival):
            ratios = simplest(ratios, lambda r: will_do(schedules.policy(r)), [math.inf, game.pw])
            found = schedules.policy(ratios)
        # A rival that no ratios can express, such as p on two arms' counts, keeps its own form.
        return next(filter(will_do, (as_schedule(game, found, d) for d in range(3, 16))), found)
