"""The best thresholds, given how sponsors respond, by branch and bound.

A *box* gives each design an interval of levels. Its corners are tried, it is dropped if its
ceiling cannot beat the best corner so far, and otherwise it is split along its loosest design.
All the boxes of one depth are handled together.
"""

import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR
from functools import cached_property
from itertools import chain

import numpy as np

from regsim.game.choice import utility_ceilings
from regsim.game.curves import Curve, curve_of
from regsim.game.game import INFORMED, REGULATOR, SPONSOR, Game
from regsim.scenario.regulators import Thresholds, replaced
from regsim.trials.arrays import Floats
from regsim.trials.steps import TOP, level_of, ratio_at
from regsim.trials.thresholds import ThresholdLike
from regsim.views.wording import rounded

Ratios = tuple[float, ...]


class Optimiser:
    """Finds the policies of one game. Its curves keep their evaluations between searches."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.exact = True
        """Whether every policy found so far is the best over all attainable thresholds."""

    @cached_property
    def curves(self) -> list[Curve]:
        return [curve_of(self.game, design) for design in range(len(self.game.trials))]

    @cached_property
    def tolerance(self) -> float:
        return max(curve.tolerance for curve in self.curves)

    def thresholds(self, policy: str | dict[str, ThresholdLike]) -> Thresholds:
        """What a named policy, or a table of thresholds, announces."""
        if isinstance(policy, dict):
            return tuple(policy[name] for name in self.game.names)
        if policy in ("naive", "ban"):
            return getattr(self.game, policy)()
        return getattr(self, policy)

    @cached_property
    def uniform(self) -> Ratios:
        return Search(self, self.game.scenario.stakes.max_alpha, uniform=True).best()

    @cached_property
    def optimal(self) -> Ratios:
        return Search(self, self.game.scenario.stakes.max_alpha).best(self.uniform)

    @cached_property
    def uncapped(self) -> Ratios:
        """The optimal policy without `max_alpha`."""
        return Search(self, None).best(self.optimal)

    @cached_property
    def informed(self) -> Ratios:
        """The optimal policy of a regulator who knows how drugs really behave."""
        if self.game.scenario.truth is None:
            return self.optimal
        return Search(self, self.game.scenario.stakes.max_alpha, INFORMED).best(self.optimal)

    @cached_property
    def informed_uniform(self) -> Ratios:
        if self.game.scenario.truth is None:
            return self.uniform
        return Search(self, self.game.scenario.stakes.max_alpha, INFORMED, uniform=True).best()


class Search:
    """One maximisation: of a row of `Game.weights`, under an optional cap on alpha."""

    def __init__(
        self, optimiser: Optimiser, cap: float | None, row: int = REGULATOR, uniform: bool = False
    ) -> None:
        self.optimiser, self.game, self.curves = optimiser, optimiser.game, optimiser.curves
        self.cap, self.row, self.uniform = cap, row, uniform
        self._doubts = np.sqrt(sum(curve.payoff_doubts**2 for curve in self.curves))
        # The figures of all the designs' motives are laid side by side, in *slots*.
        widths = [len(motives) for motives, _ in self.game.motives]
        self._design_of = np.repeat(np.arange(len(widths)), widths)
        firsts = np.cumsum(widths) - widths
        self._slots = firsts[:, None] + np.array([which for _, which in self.game.motives])
        # With few designs on counts no box is ever dropped unproven. Elsewhere boxes multiply
        # without end, so only the most promising are followed.
        exact = all(curve.exact for curve in self.curves)
        self._most_boxes = math.inf if exact and len(self.curves) <= 2 else 20_000 if exact else 600
        if not exact and len(self.game.positions) > 50:
            self._most_boxes = 150
        optimiser.exact &= exact

    def best(self, *simpler: Ratios) -> Ratios:
        """The best ratios. A simpler policy that does as well is preferred."""
        levels = self._branch_and_bound()
        for _ in range(12):
            changed = [curve.refine(at) for curve, at in zip(self.curves, levels, strict=True)]
            if not any(changed):
                break
            levels = self._branch_and_bound()
        # Rounding down from the top of a step finds the simplest number within it.
        steps = [curve.same_decisions(at) for curve, at in zip(self.curves, levels, strict=True)]
        tops = [end for _, end in steps]
        found = tuple(ratio_at(min(tops) if self.uniform else top) for top in tops)
        refusal = (math.inf,) * len(found)
        plain = [self.game.naive(), *simpler, *([] if self.uniform else [self.game.ban()]), refusal]
        # These were not tuned to this search's sample, so they need no allowance for noise.
        utilities = [self._utility(policy, cautious=False) for policy in plain]
        goal = max(self._utility(found), *utilities) - self.optimiser.tolerance
        for policy, utility in zip(plain, utilities, strict=True):
            if utility >= goal:
                return policy  # type: ignore[return-value]
        for design in range(1 if self.uniform else len(found)):
            # A number below its own step would decide otherwise, so it is not worth trying.
            start, end = steps[design]
            floor = ratio_at(start) if start < end and not self.uniform else 0.0
            rounder = self._rounder(found, design, floor)
            found = next((each for each in rounder if self._utility(each) >= goal), found)
        return found

    def _rounder(self, ratios: Ratios, design: int, floor: float) -> Iterator[Ratios]:
        """The policy with one ratio replaced by simple numbers near it, simplest first."""
        nearby = (
            rounded(ratios[design], digits, rounding)
            for digits in range(1, 16)
            for rounding in ((ROUND_FLOOR,) if floor else (ROUND_FLOOR, ROUND_CEILING))
        )
        plain = self.game.scenario.stakes.pw, math.inf, 1.0
        for ratio in chain(plain, (ratio for ratio in nearby if ratio >= floor)):
            changed = replaced(ratios, design, ratio)
            yield (ratio,) * len(ratios) if self.uniform else changed

    def _utility(self, ratios: Thresholds, cautious: bool = True) -> float:
        point = np.array([[level_of(ratio) for ratio in ratios]])  # type: ignore[arg-type]
        return self._ceilings(point, point, self._doubts * cautious)[0][0]

    def _ceilings(self, low: Floats, high: Floats, doubts: Floats) -> tuple[Floats, Floats]:
        bounds = [curve.enclose(low[:, d], high[:, d]) for d, curve in enumerate(self.curves)]
        least, most = (np.concatenate(ends, axis=1) for ends in zip(*bounds, strict=True))
        game, weights = self.game, self.game.weights
        ceilings, looseness = utility_ceilings(
            least, most, self._slots, weights[SPONSOR], weights[self.row], game.ranks, doubts
        )
        if self.cap is not None:
            allowed = self.cap * (1 + 1e-12)
            for alpha in game.alpha_weights[: 1 + (self.row == INFORMED)]:
                lowest, highest = self._alphas(least, high, alpha), self._alphas(most, low, alpha)
                ceilings[(lowest > allowed).any(axis=1)] = -np.inf
                np.add.at(
                    looseness.T, self._design_of, ((highest > allowed) * (highest - lowest)).T
                )
        return ceilings, looseness

    def _alphas(self, figures: Floats, levels: Floats, weights: Floats) -> Floats:
        """By [box][slot], the most that false approvals can be, given the doubt in `figures`.

        A simulation cannot vouch for a small cap, but a high enough threshold can.
        """
        as_assumed = weights[0] == 1
        bounds = [
            curve.alpha_bound(levels[:, d], as_assumed) for d, curve in enumerate(self.curves)
        ]
        doubts = np.array([curve.alpha_doubt for curve in self.curves])[self._design_of]
        return np.minimum(figures @ weights + doubts, np.transpose(bounds)[:, self._design_of])

    def _branch_and_bound(self) -> Floats:
        low, high = np.full((2, 1, len(self.curves)), [[[-TOP]], [[TOP]]])
        best, best_levels = -np.inf, high[0]
        while count := len(low):
            corners = np.concatenate([high, low])
            ceilings, looseness = self._ceilings(
                np.concatenate([low, corners]), np.concatenate([high, corners]), self._doubts
            )
            ceilings, utilities = ceilings[:count], ceilings[count:]
            if utilities[winner := utilities.argmax()] > best:
                best, best_levels = utilities[winner], corners[winner]
            hopeful = np.flatnonzero(ceilings > best + self.optimiser.tolerance / 10)
            if len(hopeful) > self._most_boxes:
                self.optimiser.exact = False
                hopeful = hopeful[np.argsort(-ceilings[hopeful])[: int(self._most_boxes)]]
            low, high = self._split(low[hopeful], high[hopeful], looseness[hopeful].argmax(axis=1))
        return best_levels

    def _split(self, low: Floats, high: Floats, loosest: np.ndarray) -> tuple[Floats, Floats]:
        first_high, second_low = high.copy(), low.copy()
        for design, curve in enumerate(self.curves):
            if len(rows := np.flatnonzero(loosest == design)):
                end, start = curve.split(low[rows, design], high[rows, design])
                columns = slice(None) if self.uniform else slice(design, design + 1)
                first_high[rows, columns], second_low[rows, columns] = end[:, None], start[:, None]
        split = ~np.isnan(first_high.sum(axis=1))
        return (
            np.concatenate([low[split], second_low[split]]),
            np.concatenate([first_high[split], high[split]]),
        )
