"""Roots of many functions at once. SciPy's `find_root` takes ten times as long on a few looks."""

from collections.abc import Callable

import numpy as np

from regsim.trials.arrays import Floats


def roots(excess: Callable[[Floats], Floats], ends: Floats, at_ends: Floats) -> Floats:
    """Where each `excess` is zero, to 1e-12. Its sign differs at the two rows of `ends`.

    This is false position in the Illinois form: an end that is kept counts for half as much.
    """
    (kept, latest), (at_kept, at_latest) = ends, at_ends
    for _ in range(200):
        open_ = (abs(latest - kept) > 1e-12) & (at_latest != 0)
        if not open_.any():
            break
        share = at_latest / np.where(open_, at_latest - at_kept, np.inf)
        point = latest + share * (kept - latest)
        at_point = excess(point)
        crossed = (at_point > 0) != (at_latest > 0)
        kept, at_kept = np.where(crossed, latest, kept), np.where(crossed, at_latest, at_kept / 2)
        latest, at_latest = point, at_point
    return latest
