"""The values of z, or of t, at which a Bayes factor reaches a ratio.

Roots are sought for the asinh of the log factor, in asinh(z). On those scales it is almost a line.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import Region
from regsim.trials.roots import roots

_USUAL_ROOTS = 0, 1.2, 1.6, 2, 2.6  # in asinh(z)


class FactorCuts:
    """For one set of looks.

    `leaning` is the sign of a two-sided prior's centre, and None if evidence only rises with z.
    """

    def __init__(
        self, log_factor: Callable[[Floats, Ints], Floats], looks: Ints, df: Floats,
        farthest_z: float, leaning: float | None,
    ) -> None:  # fmt: skip
        self._log_factor, self._looks, self._df, self._leaning = log_factor, looks, df, leaning
        self._far = np.arcsinh(farthest_z)
        self._brackets: dict[int, tuple[Floats, Floats]] = {}

    def region(self, log_ratio: Floats) -> Region:
        upper = self._edge(log_ratio, 1)
        if self._leaning == 0:  # the evidence is the same at z and −z
            return Region(np.where(upper == -np.inf, upper, -upper), upper)
        return Region(self._edge(log_ratio, -1), upper)

    def _edge(self, log_ratio: Floats, side: int) -> Floats:
        """Where the evidence reaches the ratio on one side; -inf if it does so everywhere."""
        points, evidence = self._outward(side)
        needed = np.arcsinh(log_ratio)
        short = (evidence < needed).sum(axis=0)
        cuts = np.where(short == 0, -np.inf, side * np.inf)
        if len(met := np.flatnonzero((short > 0) & (short < len(points)))):
            ends = short[met] - np.array([[1], [0]]), met

            def excess(x: Floats) -> Floats:
                return self._evidence(x, self._looks[met]) - needed[met]

            cuts[met] = np.sinh(roots(excess, points[ends], evidence[ends] - needed[met]))
        return cuts

    def _evidence(self, x: Floats, n: Ints) -> Floats:
        return np.arcsinh(self._log_factor(np.sinh(x), n))

    def _outward(self, side: int) -> tuple[Floats, Floats]:
        """By [point][look]: points from the weakest evidence out to one side, and the evidence."""
        if side not in self._brackets:
            distances = np.array([-np.inf, *_USUAL_ROOTS, self._far])
            points = side * np.maximum(distances[:, None], side * self._weakest)
            evidence = self._evidence(points.ravel(), np.tile(self._looks, len(points)))
            self._brackets[side] = points, evidence.reshape(points.shape)
        return self._brackets[side]

    @cached_property
    def _weakest(self) -> Floats:
        """Per look, the point with the least evidence."""
        if not self._leaning:
            return np.full(len(self._looks), -self._far if self._leaning is None else 0.0)
        from scipy.optimize.elementwise import find_root

        def slope(x: Floats, n: Ints) -> Floats:
            n = n.astype(np.int64)
            return self._log_factor(np.sinh(x + 1e-4), n) - self._log_factor(np.sinh(x - 1e-4), n)

        # The factor for t levels off once t dwarfs √df, and there its slope is only rounding.
        far = np.minimum(self._far, np.arcsinh(100 * np.sqrt(self._df)))
        bracket = (-far, 1.0) if self._leaning > 0 else (-1.0, far)  # opposite the prior's centre
        found = find_root(slope, bracket, args=(self._looks,), tolerances={"xatol": 1e-6})
        return np.where(found.success, found.x, -self._leaning * self._far)
