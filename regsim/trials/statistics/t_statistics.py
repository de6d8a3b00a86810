"""Normal outcomes with an unknown sd."""

import math

import numpy as np
import scipy

from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import APPROVE, Boundary, Region
from regsim.trials.kernels import bayes_factors
from regsim.trials.priors import Prior
from regsim.trials.statistics.scores import Scale, Scores
from regsim.trials.statistics.statistic import Alternative, Crossings, Probes, Statistic


class TStatistics(Scores):
    """Student's t. One look has an exact distribution, and several have to be simulated."""

    scale_name = "t"
    _farthest_z = 1e8  # few degrees of freedom give heavy tails

    def __init__(
        self, null: float, alternative: Alternative, direction: int, scale: Scale,
        fewest_patients: int, arms: int,
    ) -> None:  # fmt: skip
        super().__init__(null, alternative, direction, scale, max(fewest_patients, arms + 1))
        self._arms = arms

    def _unit(self, n: Ints) -> Floats:
        return np.ones(len(n))

    def _df(self, n: Ints) -> Floats:
        return n.astype(np.float64) - self._arms

    def estimate(self, statistic: Floats, n: Ints) -> Floats:
        return super().estimate(statistic * np.sqrt(self.scale.information(n)), n)

    def nominal_p(self, statistic: Floats, n: Ints) -> Floats:
        return scipy.special.stdtr(self._df(n), -statistic)

    def log_lr(self, statistic: Floats, n: Ints) -> Floats:
        return self._log_factor(statistic, n)

    def ratio_region(self, looks: Ints, log_ratio: Floats) -> Region:
        return self._solved_region(looks, log_ratio)

    def totals(self, statistic: Floats, n: Ints, sd: Floats | float = 1.0) -> Floats:
        """Under a prior: the score, the information, the sum of squares and its terms."""
        if not isinstance(self.alternative, Prior):
            return super().totals(statistic, n)
        information, df = self.scale.information(n), self._df(n)
        score = statistic * sd * np.sqrt(information)
        return np.array([score, information, (df + statistic**2) * sd**2, df + 1])

    def pooled_log_lr(self, totals: Floats) -> Floats:
        if not isinstance(self.alternative, Prior):
            return super().pooled_log_lr(totals)
        score, information, squares, terms = totals
        residuals = np.maximum(squares - score**2 / information, squares * 1e-16)
        t = score / np.sqrt(information * residuals / (terms - 1))
        return self._log_factor_of(t, information, terms - 1)

    def p_region(self, looks: Ints, p: Floats | float, sides: int) -> Region:
        levels = p / sides
        # Quantiles are unreliable at levels that no trial will ever meet.
        cuts = np.where(levels > 1e-100, -scipy.special.stdtrit(self._df(looks), levels), np.inf)
        return Region.beyond(cuts, sides)

    def z_region(self, looks: Ints, z: Floats, sides: int) -> Region:
        """Test t at the nominal level of z. For a boundary, that holds alpha approximately."""
        return self.p_region(looks, sides * scipy.special.ndtr(-z), sides)

    def log_likelihood(self, statistic: Floats, n: int, effects: Floats) -> Floats:
        df = self._df(np.array([n]))[0]
        scale = scipy.special.betaln(df / 2, 0.5) + math.log(df) / 2
        under_null = -(df + 1) / 2 * np.log1p(statistic**2 / df) - scale
        shifts, ones = self.direction * self.in_standard_errors(effects, n), np.ones(len(statistic))
        log_ratios = [
            bayes_factors.normal_prior(statistic, df * ones, shift * ones, 0 * ones, False)
            for shift in shifts
        ]
        return under_null[:, None] + np.transpose(log_ratios)

    def crossings_at(self, boundary: Boundary, effects: Floats) -> tuple[Floats, Floats]:
        return Statistic.crossings_at(self, boundary, effects)

    def is_exact(self, looks: Ints) -> bool:
        return len(looks) == 1

    def _crossings(
        self, boundary: Boundary, information: Floats, drift: float, probes: Probes
    ) -> Crossings:
        df, shift = self._df(boundary.looks)[0], drift * np.sqrt(information[0])
        edges = np.concatenate([[-np.inf], boundary.cuts[0], [np.inf]])
        chances = -np.diff(_noncentral_tail(edges, df, shift))
        approval = chances[boundary.labels[0] == APPROVE].sum(keepdims=True)
        return Crossings(np.ones(1), approval, _noncentral_tail(probes.statistic, df, shift))

    def head_start(self, log_lr: Floats) -> Floats:
        return Statistic.head_start(self, log_lr)


def _noncentral_tail(t: Floats, df: float, shift: float) -> Floats:
    """P(T ≥ t), where T = (Z + shift) / √(χ² / df)."""
    if abs(shift) < 40 + 5 * np.sqrt(df):
        # SciPy returns NaN far out in either tail, where the answer rounds to 0 or 1.
        tail = scipy.special.nctdtr(df, -shift, -t)
        return np.where(np.isnan(tail), t < shift, tail)
    # SciPy's series slows and then fails as the shift grows. Z matters little, so average over it.
    z, weights = scipy.special.roots_hermitenorm(12)
    with np.errstate(divide="ignore", over="ignore"):
        squares = ((z + shift) / t[:, None]) ** 2
        beyond = scipy.special.chdtr(df, df * squares) @ weights / weights.sum()
    beyond[t * np.sign(shift) <= 0] = 1
    return beyond if shift > 0 else 1 - beyond
