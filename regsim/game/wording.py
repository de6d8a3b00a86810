"""How numbers and lists are written in sentences and tables."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from regsim.trials.thresholds import Threshold


def threshold_text(threshold: Threshold) -> str:
    """A ratio in full, so that pasting it into a scenario gives the same decisions."""
    return f"{threshold:.15g}" if isinstance(threshold, float) else str(threshold)


def interval_text(low: float, high: float) -> str:
    """(low, high], rounded inward so that every number shown inside it belongs there."""
    for digits in range(4, 16):
        # Ratios that tie with an end are a few rounding errors from it.
        start = float(Context(digits, ROUND_CEILING).create_decimal(low * (1 - 1e-13)))
        end = float(Context(digits, ROUND_FLOOR).create_decimal(high * (1 + 1e-13)))
        if end - start > (high - low) / 2 or high == math.inf:
            break
    return f"({start:.15g}, {end:.15g}]"


def amount(value: float, se: float = 0.0) -> str:
    """A utility or a difference of utilities, to three significant digits."""
    return f"{value:.3g} ± {se:.2g}" if se else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or share == 0 else f"{share * 100:.2g}%"


def listed(items: Iterable[str]) -> str:
    """ "a, b and c"."""
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def shares_text(shares: dict[str, float]) -> str:
    """One group's choice of design: "target", or "fixed 34%, target 66%"."""
    common = {design: share for design, share in shares.items() if share >= 0.0005}
    if len(common) == 1:
        return next(iter(common))
    return ", ".join(f"{design} {share:.1%}" for design, share in common.items())
