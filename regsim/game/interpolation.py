"""Curves through known points that rise and fall only where the points do."""

from collections.abc import Callable

import numpy as np
import scipy

from regsim.trials.arrays import Floats


def monotone_curve(x: Floats, y: Floats, noisy: bool) -> Callable[[Floats], Floats]:
    """Interpolate along the first axis of `y`.

    Exact points get a cubic spline's slopes, limited as in Hyman, "Accurate monotonicity
    preserving cubic interpolation". PCHIP's slopes are rough enough to pin a flat optimum to the
    wrong place, but they are local, so they do not spread noise.
    """
    if noisy:
        with np.errstate(over="ignore"):  # slopes near zero overflow in a harmonic mean
            return scipy.interpolate.PchipInterpolator(x, y)
    secants = (np.diff(y, axis=0).T / np.diff(x)).T
    sides = 3 * np.array([[secants[0], *secants], [*secants, secants[-1]]])
    least, most = np.minimum(sides.max(axis=0), 0), np.maximum(sides.min(axis=0), 0)
    slopes = scipy.interpolate.CubicSpline(x, y)(x, 1).clip(least, most)
    return scipy.interpolate.CubicHermiteSpline(x, y, slopes)
