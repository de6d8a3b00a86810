"""Normal outcomes with a known sd, and whatever is approximated by them."""

from typing import Any, Protocol

import numpy as np
import scipy

from regsim.errors import InputError
from regsim.trials.arrays import Floats, Ints, Keys
from regsim.trials.boundary import Boundary, Region
from regsim.trials.kernels import bayes_factors, score_sampler, scores
from regsim.trials.priors import CauchyPrior, NormalPrior, Prior
from regsim.trials.statistics.statistic import (
    NO_PATHS,
    NO_PROBES,
    Crossings,
    Effect,
    Probes,
    Statistic,
    Stops,
)
from regsim.trials.thresholds import AlphaRule, z_region

MOST_EXACT_LOOKS = 20_000
OUTCOME_CLASSES = 200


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

    def __init__(
        self, null: float, alternative: Effect, scale: Scale, fewest_patients: int
    ) -> None:
        self.null, self.alternative, self.scale = null, alternative, scale
        self.fewest_patients = fewest_patients
        self._weakest_points: dict[bytes, Floats] = {}
        if isinstance(alternative, Prior):
            self.direction = alternative.direction(null)
        else:
            self.direction = 1 if alternative > null else -1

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
        if isinstance(self.alternative, float):
            drift = self.drift(self.alternative)
            return drift * (statistic - drift / 2 * self.scale.information(n))
        return self._log_factor(self.reported(statistic, n), n)

    def _log_factor(self, z: Floats, n: Ints) -> Floats:
        prior, df, root = self.alternative, self._df(n), np.sqrt(self.scale.information(n))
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
        return self._solved_region(looks, log_ratio)

    def _solved_region(self, looks: Ints, log_ratio: Floats) -> Region:
        """Find the roots on either side of the weakest evidence, in asinh(z)."""
        from scipy.optimize.elementwise import find_root

        def excess(x: Floats, n: Ints, level: Floats) -> Floats:
            return self._log_factor(np.sinh(x), n.astype(np.int64)) - level

        far = np.full(len(looks), np.arcsinh(self._farthest_z))
        if (key := looks.tobytes()) not in self._weakest_points:
            self._weakest_points[key] = self._weakest(looks, far)
        weakest = self._weakest_points[key]
        everywhere = excess(weakest, looks, log_ratio) >= 0

        def edge(end: Floats) -> Floats:
            cuts = end * np.inf
            met = ~everywhere & (excess(end, looks, log_ratio) > 0)
            if met.any():
                found = find_root(
                    excess, np.sort([weakest[met], end[met]], axis=0),
                    args=(looks[met], log_ratio[met]), tolerances={"xatol": 1e-12},
                )  # fmt: skip
                cuts[met] = np.sinh(found.x)
            return np.where(everywhere, -np.inf, cuts * self._unit(looks))

        upper = edge(far)
        return Region(np.where(everywhere, upper, -upper) if self._symmetric else edge(-far), upper)

    @property
    def _symmetric(self) -> bool:
        """Whether the evidence is the same at z and −z."""
        prior = self.alternative
        if not isinstance(prior, CauchyPrior | NormalPrior) or prior.positive:
            return False
        return isinstance(prior, CauchyPrior) or prior.mean == self.null

    def _weakest(self, looks: Ints, far: Floats) -> Floats:
        """Per look, the asinh(z) with the least evidence; `-far` if evidence only rises with z."""
        from scipy.optimize.elementwise import find_root

        def slope(x: Floats, n: Ints) -> Floats:
            n = n.astype(np.int64)
            return self._log_factor(np.sinh(x + 1e-4), n) - self._log_factor(np.sinh(x - 1e-4), n)

        prior = self.alternative
        if not isinstance(prior, CauchyPrior | NormalPrior) or prior.positive:
            return -far
        if self._symmetric:
            return np.zeros(len(looks))
        # The factor for t levels off once t dwarfs √df, and there its slope is only rounding.
        lowest = -np.minimum(far, np.arcsinh(100 * np.sqrt(self._df(looks))))
        found = find_root(slope, (lowest, 1.0), args=(looks,), tolerances={"xatol": 1e-6})
        return np.where(found.success, found.x, -far)

    def p_region(self, looks: Ints, p: float, sides: int) -> Region:
        return z_region(-scipy.special.ndtri(p / sides) * self._unit(looks), sides)

    def alpha_region(self, looks: Ints, rule: AlphaRule) -> Region:
        return z_region(
            rule.critical_z(self._exact_information(looks)) * self._unit(looks), rule.sides
        )

    def _exact_information(self, looks: Ints) -> Floats:
        if len(looks) > MOST_EXACT_LOOKS:
            raise InputError(
                f"looks: exact chances for a normal statistic take at most {MOST_EXACT_LOOKS:,} "
                f"looks, not {len(looks):,}; set `looks` to group the patients"
            )
        return self.scale.information(looks)

    def outcomes(self, n: int) -> tuple[Floats, Floats]:
        """Classes of about equal chance, half under the null and half under the alternative."""
        size = np.array([n])
        shift = self.drift(self.alternative) * np.sqrt(self.scale.information(size))
        z = scipy.special.ndtri(np.linspace(0, 1, OUTCOME_CLASSES // 2 + 1)[1:-1])
        cuts = np.unique([z, z + shift])
        typical = np.concatenate([[cuts[0] - 0.3], (cuts[:-1] + cuts[1:]) / 2, [cuts[-1] + 0.3]])
        return np.append(-np.inf, cuts) * self._unit(size), typical * self._unit(size)

    def crossings(self, boundary: Boundary, truth: Effect, probes: Probes = NO_PROBES) -> Crossings:
        information = self._exact_information(boundary.looks)
        if isinstance(truth, float):
            return self._crossings(boundary, information, self.drift(truth), probes)
        assert isinstance(truth, CauchyPrior | NormalPrior)
        effects, weights = truth.quadrature(self.null, self._breaks(boundary, information))
        each = [self._crossings(boundary, information, d, probes) for d in self.drift(effects)]
        return Crossings(*(weights @ np.array(part) for part in zip(*each, strict=True)))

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
        look, statistic = score_sampler.sample(
            self.scale.information(steps), df[df < np.inf].astype(np.int64),
            steps.searchsorted(looks), cuts, labels, keys, self.drift(effects), head_starts, paths,
        )  # fmt: skip
        return Stops(look, statistic, self.estimate(statistic, looks[look]))

    def head_start(self, log_lr: Floats) -> Floats:
        if isinstance(self.alternative, float):
            return log_lr / self.drift(self.alternative)
        return super().head_start(log_lr)
