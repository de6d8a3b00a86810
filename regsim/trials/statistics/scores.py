"""Normal outcomes with a known sd, and whatever is approximated by them."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, Protocol, Self

import numpy as np
import scipy

from regsim.errors import InputError
from regsim.trials.arrays import Bools, Floats, Ints, Keys, Labels
from regsim.trials.boundary import APPROVE, CONTINUE, STOP, Boundary, Region, stacked
from regsim.trials.cores import by_rows
from regsim.trials.kernels import (
    bayes_factors,
    induction,
    mixtures,
    score_sampler,
    scores,
    straight,
)
from regsim.trials.priors import CauchyPrior, NormalPrior, Prior
from regsim.trials.sponsor_type import Effect, Planners
from regsim.trials.spreads import Spread
from regsim.trials.statistics.contrast import Contrast
from regsim.trials.statistics.factor_cuts import FactorCuts
from regsim.trials.statistics.statistic import (
    NO_PATHS,
    NO_PROBES,
    Alternative,
    Crossings,
    ErrorBudget,
    Probes,
    SpentBudget,
    Statistic,
    Stops,
)

MOST_EXACT_LOOKS = 20_000
_FEW_LOOKS = 50  # so few are as quick to work out afresh for each threshold
_FEW_EFFECTS = 20  # each needs a backward pass of its own, while one forward pass serves them all


def within_reach(information: Floats) -> Floats:
    """The information at each look, unless the normal recursion would take too long."""
    if len(information) > MOST_EXACT_LOOKS:
        raise InputError(
            f"looks: exact chances for a normal statistic take at most {MOST_EXACT_LOOKS:,} "
            f"looks, not {len(information):,}; set `looks` to group the patients"
        )
    return information


@lru_cache(maxsize=256)
def _quadrature(spread: Spread, breaks: bytes) -> tuple[Floats, Floats]:
    """Most thresholds lead to the same breaks."""
    return spread.quadrature(np.frombuffer(breaks))


class Scale(Protocol):
    """How an endpoint's effects map to the drift of a score."""

    def standardised(self, effect: Any) -> Any:
        """The effect's distance from the null, per unit of information."""

    def effect(self, standardised: Any) -> Any:
        """The inverse of `standardised`."""

    def information(self, n: Ints) -> Floats: ...


class Scores(Statistic):
    """The score, which at information I is N(drift·I, I). Its z value is score/√I."""

    _farthest_z = 1e4
    _mixtures: tuple[Floats, Floats]
    """Set where the alternative is a contrast."""

    def __init__(
        self, null: float, alternative: Alternative, direction: int, scale: Scale,
        fewest_patients: int,
    ) -> None:  # fmt: skip
        self.null, self.alternative, self.direction = null, alternative, direction
        self.scale, self.fewest_patients = scale, fewest_patients
        self._factor_cuts: dict[bytes, FactorCuts] = {}

    def against(self, alternative: Prior | Contrast) -> Self:
        other = copy.copy(self)
        other.alternative, other._factor_cuts = alternative, {}
        if isinstance(alternative, Contrast):
            drifts = self.drift(alternative.effects)
            other._mixtures = alternative.mixtures(drifts, drifts**2 / 2)
        return other

    def drift(self, effect: Any) -> Any:
        return self.direction * self.scale.standardised(effect)

    def _unit(self, n: Ints) -> Floats:
        """The statistic at which the reported one is 1."""
        return np.sqrt(self.scale.information(n))

    def _df(self, n: Ints) -> Floats:
        return np.full(len(n), np.inf)

    def reported(self, statistic: Floats, n: Ints) -> Floats:
        return statistic / self._unit(n)

    def estimate(self, statistic: Floats, n: Ints) -> Floats:
        return self.scale.effect(self.direction * statistic / self.scale.information(n))

    def nominal_p(self, statistic: Floats, n: Ints) -> Floats:
        return scipy.special.ndtr(-self.reported(statistic, n))

    def log_lr(self, statistic: Floats, n: Ints) -> Floats:
        return self._log_lr(statistic, self.scale.information(n))

    def _log_lr(self, score: Floats, information: Floats) -> Floats:
        if isinstance(self.alternative, float):
            drift = self.drift(self.alternative)
            return drift * (score - drift / 2 * information)
        if isinstance(self.alternative, Contrast):
            return mixtures.log_ratios(*self._mixtures, score, information)
        z = score / np.sqrt(information)
        return self._log_factor_of(z, information, np.full(len(z), np.inf))

    def totals(self, statistic: Floats, n: Ints, sd: Floats | float = 1.0) -> Floats:
        if isinstance(self.alternative, float):
            return super().totals(statistic, n)
        return np.array([statistic, self.scale.information(n)])

    def pooled_log_lr(self, totals: Floats) -> Floats:
        if isinstance(self.alternative, float):
            return super().pooled_log_lr(totals)
        return self._log_lr(totals[0].copy(), totals[1].copy())

    def shows_benefit(self, totals: Floats) -> Bools:
        return totals[0] > 0

    def better_part(self, looks: Ints, evidence: Region) -> Region:
        return Region.above(np.maximum(evidence.upper, 0) if self.two_sided else evidence.upper)

    def _log_factor(self, z: Floats, n: Ints) -> Floats:
        return self._log_factor_of(z, self.scale.information(n), self._df(n))

    def _log_factor_of(self, z: Floats, information: Floats, df: Floats) -> Floats:
        prior, root = self.alternative, np.sqrt(information)
        per_unit = root * self.scale.standardised(self.null + 1)
        if isinstance(prior, CauchyPrior):
            return bayes_factors.cauchy_prior(z, df, prior.scale * per_unit, prior.positive)
        if isinstance(prior, NormalPrior):
            mean, variance = self.drift(prior.mean) * root, (prior.sd * per_unit) ** 2
            return bayes_factors.normal_prior(z, df, mean, variance, prior.positive)
        return bayes_factors.normal_prior(z, df, self.drift(prior) * root, 0 * root, False)

    def ratio_region(self, looks: Ints, log_ratio: Floats) -> Region:
        if isinstance(self.alternative, float):
            drift = self.drift(self.alternative)
            return Region.above(log_ratio / drift + drift / 2 * self.scale.information(looks))
        if isinstance(self.alternative, Contrast):
            information = self.scale.information(looks)
            return Region.above(mixtures.cuts(*self._mixtures, log_ratio, information))
        return self._solved_region(looks, log_ratio)

    def _solved_region(self, looks: Ints, log_ratio: Floats) -> Region:
        if (key := looks.tobytes()) not in self._factor_cuts:
            prior, leaning = self.alternative, None
            if isinstance(prior, Prior) and not prior.positive:
                leaning = np.sign(self.drift(prior.centre(self.null)))
            self._factor_cuts[key] = FactorCuts(
                self._log_factor, looks, self._df(looks), self._farthest_z, leaning
            )
        lower, upper = self._factor_cuts[key].region(log_ratio)
        return Region(lower * self._unit(looks), upper * self._unit(looks))

    def region_where(self, looks: Ints, holds: Callable[[Floats], Bools]) -> Region:
        unit, far = self._unit(looks), np.full(len(looks), np.arcsinh(self._farthest_z))
        low, high = -far, far
        for _ in range(50):
            middle = (low + high) / 2
            met = holds(np.sinh(middle) * unit)
            low, high = np.where(met, low, middle), np.where(met, middle, high)
        return Region.above(np.where(high == far, np.inf, np.sinh(high) * unit))

    def z_region(self, looks: Ints, z: Floats, sides: int) -> Region:
        return Region.beyond(z * self._unit(looks), sides)

    def p_region(self, looks: Ints, p: Floats | float, sides: int) -> Region:
        return self.z_region(looks, -scipy.special.ndtri(p / sides), sides)

    def alpha_region(self, looks: Ints, rule: ErrorBudget) -> Region:
        return self.z_region(looks, rule.critical_z(self._exact_information(looks)), rule.sides)

    def beta_region(self, looks: Ints, rule: SpentBudget, goal: Region) -> Region:
        information = self._exact_information(looks)
        expected = self.drift(self.alternative) * np.sqrt(information)
        winning = -scipy.special.ndtri(self.nominal_p(goal.upper, looks))
        shortfall = rule.critical_z_above(information, expected - winning)
        return self.z_region(looks, expected - shortfall, 1)

    def _exact_information(self, looks: Ints) -> Floats:
        return within_reach(self.scale.information(looks))

    def in_standard_errors(self, effects: Floats, n: int) -> Floats:
        return self.scale.standardised(effects) * np.sqrt(self.scale.information(np.array([n])))

    def from_standard_errors(self, distances: Floats, n: int) -> Floats:
        return self.scale.effect(distances / np.sqrt(self.scale.information(np.array([n]))))

    def likely_values(self, n: int, effects: Floats) -> Floats:
        width = 3  # standard deviations
        means = self.direction * self.in_standard_errors(effects, n)
        near_means = width * (np.round(means / width)[:, None] + np.arange(-3, 4))
        heavy_tails = 4.0 ** np.arange(2, 17)
        edges = np.concatenate([near_means.ravel(), heavy_tails, -heavy_tails])
        return np.unique(edges) * self._unit(np.array([n]))

    def log_likelihood(self, statistic: Floats, n: int, effects: Floats) -> Floats:
        information = self.scale.information(np.array([n]))[0]
        deviations = statistic[:, None] - self.drift(effects) * information
        return -(deviations**2 / information + math.log(2 * math.pi * information)) / 2

    def crossings(self, boundary: Boundary, truth: Effect, probes: Probes = NO_PROBES) -> Crossings:
        if isinstance(truth, Prior | Spread):
            effects, weights = self.quadrature(boundary, truth)
            stopping, approving = self.crossings_at(boundary, effects)
            return Crossings(weights @ stopping, weights @ approving, np.empty(0))
        information = self._exact_information(boundary.looks)
        return self._crossings(boundary, information, self.drift(truth), probes)

    def crossings_at(self, boundary: Boundary, effects: Floats) -> tuple[Floats, Floats]:
        looks, cuts, labels = boundary
        return scores.tilted(self._exact_information(looks), cuts, labels, self.drift(effects))

    def approval_and_size(
        self, boundaries: list[Boundary], truths: Sequence[Effect] | Floats
    ) -> list[Floats] | None:
        looks = boundaries[0].looks
        if len(looks) == 1 or len(boundaries) * len(looks) <= _FEW_LOOKS:
            return None
        information = self._exact_information(looks)
        drifts, weights, truth = self._on_nodes(truths, boundaries[0])
        few = len(boundaries) == 1 and len(drifts) <= _FEW_EFFECTS
        if few and (line := self._line(boundaries[0], information)):
            height, slope = line
            each = [
                straight.approval_and_size(information, looks, height, d - slope) for d in drifts
            ]
            totals = list(np.transpose(each)[:, None])
        else:
            totals = by_rows(
                partial(scores.totals, information, looks, drifts), *stacked(boundaries)
            )
        firsts = truth.searchsorted(np.arange(len(truths)))
        return [np.add.reduceat(each * weights, firsts, axis=1) for each in totals]

    def _line(self, boundary: Boundary, information: Floats) -> tuple[float, float] | None:
        """Its height and slope, if it stops early only at a constant ratio of two effects."""
        _, cuts, labels = boundary
        if (labels[:-1, 0] != CONTINUE).any() or labels[-1, 0] != STOP:
            return None
        if cuts.size == 0:
            return math.inf, 0.0
        one_cut = (labels[:, 1:] == APPROVE).all() and np.isfinite(cuts).all()
        if not one_cut or not isinstance(self.alternative, float):
            return None
        slope = self.drift(self.alternative) / 2
        heights = cuts[:, 0] - slope * information
        return (heights[0], slope) if np.ptp(heights) <= 1e-14 * abs(cuts).max() else None

    def quadrature(self, boundary: Boundary, prior: Prior | Spread) -> tuple[Floats, Floats]:
        breaks = self._breaks(boundary, self.scale.information(boundary.looks))
        return _quadrature(self.spread(prior), breaks.tobytes())

    def best_stopping(self, looks: Ints, winning: Region, sponsors: Planners) -> list[Boundary]:
        judged = Boundary.to_the_end(looks).approve_within(winning)
        drifts, weights, effect = self._on_nodes(sponsors[0].effects, judged)
        order = drifts.argsort()
        weights, effect = weights[order], effect[order]
        trial = self.scale.information(looks), looks, *winning, drifts[order]

        def rules(belief: Floats, gains: Floats, patient: Floats) -> tuple[Floats, Labels]:
            on_nodes = belief.take(effect, axis=1) * weights, gains.take(effect, axis=1)
            return induction.on_scores(*trial, *on_nodes, patient)

        cuts, labels = by_rows(rules, *sponsors.as_arrays)
        return [Boundary(looks, *rule) for rule in zip(cuts, labels, strict=True)]

    def _on_nodes(
        self, effects: Sequence[Effect] | Floats, boundary: Boundary
    ) -> tuple[Floats, Floats, Ints]:
        """Drifts in place of effects and priors, with their weights and whose place each takes."""
        rows: list[tuple[Any, float, int]] = []
        for index, effect in enumerate(effects):
            if isinstance(effect, Prior | Spread):
                rows += zip(*self.quadrature(boundary, effect), repeat(index))
            else:
                rows.append((effect, 1.0, index))
        nodes, weights, places = map(np.array, zip(*rows, strict=True))
        return self.drift(nodes), weights, places

    def _breaks(self, boundary: Boundary, information: Floats) -> Floats:
        """Effects between which chances are smooth, out to where the first look decides all."""
        last_error, first_error = information[[-1, 0]] ** -0.5
        cuts, size = boundary.cuts[-1], boundary.looks[-1:]
        z = self.reported(cuts[np.isfinite(cuts)], size)
        farthest = max(24 * first_error / last_error, 12 * np.abs(z).max(initial=0))
        doublings = 3 * 2 ** np.arange(np.log2(farthest / 3))
        # Far from zero the doublings are too wide for the rise in power around a final cut.
        z = z[np.abs(z) > 4]
        around = z + np.sqrt(1 + z**2 / (2 * self._df(size))) * np.arange(-6, 7, 3)[:, None]
        shifts = np.concatenate([-doublings, [0], doublings, around.ravel()])
        return self.scale.effect(self.direction * shifts * last_error)

    def _crossings(
        self, boundary: Boundary, information: Floats, drift: float, probes: Probes
    ) -> Crossings:
        _, cuts, labels = boundary
        return Crossings(*scores.crossings(information, cuts, labels, drift, *probes))

    def sample(
        self, boundary: Boundary, steps: Ints, keys: Keys, effects: Floats, head_starts: Floats,
        paths: Floats = NO_PATHS,
    ) -> Stops:  # fmt: skip
        looks, cuts, labels = boundary
        df = self._df(steps)
        look, statistic, sd = score_sampler.sample(
            self.scale.information(steps), df[df < np.inf].astype(np.int64),
            steps.searchsorted(looks), cuts, labels, keys, self.drift(effects), head_starts, paths,
        )  # fmt: skip
        return Stops(look, statistic, self.estimate(statistic, looks[look]), sd)

    def head_start(self, log_lr: Floats) -> Floats:
        if isinstance(self.alternative, float):
            return log_lr / self.drift(self.alternative)
        return super().head_start(log_lr)
