"""How numbers and lists are written in sentences and tables."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

from regsim.trials.thresholds import ThresholdLike


def rounded(value: float, digits: int, rounding: str) -> float:
    """To significant digits, in a direction such as ROUND_FLOOR."""
    return float(Context(digits, rounding).create_decimal(value))


def threshold_text(threshold: ThresholdLike, above: float = 0.0) -> str:
    """A ratio that gives the same decisions when pasted into a scenario.

    An endless P·W is cut short: downward, so that a tie still wins, but never as far as `above`.
    """
    if not isinstance(threshold, float):
        return str(threshold)
    if float(f"{threshold:.12g}") != threshold:
        cuts = (rounded(threshold, digits, ROUND_FLOOR) for digits in range(6, 15))
        threshold = next((cut for cut in cuts if cut > above * (1 + 1e-9)), threshold)
    return f"{threshold:.15g}"


def interval_text(low: float, high: float) -> str:
    """(low, high], rounded inward so that every number shown inside it belongs there."""
    for digits in range(4, 16):
        # Ratios that tie with an end are a few rounding errors from it.
        start = rounded(low * (1 - 1e-13), digits, ROUND_CEILING)
        end = rounded(high * (1 + 1e-13), digits, ROUND_FLOOR)
        if end - start > (high - low) / 2 or high == math.inf:
            break
    return f"({start:.15g}, {end:.15g}]"


def figure(value: float, se: float = 0.0, decimals: int = 6) -> str:
    """A number to `decimals` places, or an estimate to two digits of its standard error."""
    if math.isnan(value):
        return "none"
    if math.isnan(se):
        return f"{value:z.3g} ± ?"
    if se < 1e-9:
        return f"{value:z.{decimals}f}"
    decimals = max(1 - math.floor(math.log10(se)), 0)
    return f"{value:z.{decimals}f} ± {se:.{decimals}f}"


def amount(value: float, se: float = 0.0) -> str:
    """A utility within a sentence, to three significant digits unless it is an estimate."""
    return figure(value, se) if se else f"{value:z.3g}"


def percent(share: float) -> str:
    return f"{share:z.1%}" if not 1e-12 < share < 0.001 else f"{share * 100:.2g}%"


def share_text(share: float, se: float = 0.0, decimals: int = 2) -> str:
    if math.isnan(share):
        return "none"
    tiny = not se and 1e-12 < share < 0.001
    return percent(share) if tiny else f"{figure(100 * share, 100 * se, decimals)}%"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: Iterable[str]) -> str:
    """ "a, b and c"."""
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def asks(thresholds: dict[str, ThresholdLike]) -> str:
    """What a policy does: "asks 8 of fixed and 83.6 of target", or "... and bans target"."""
    demands = [f"{threshold_text(t)} of {name}" for name, t in thresholds.items() if t != math.inf]
    banned = [name for name, threshold in thresholds.items() if threshold == math.inf]
    return listed(
        f"{verb} {listed(items)}" for verb, items in (("asks", demands), ("bans", banned)) if items
    )


def settings_text(point: dict[Any, Any], keys: Iterable[str]) -> str:
    return ", ".join(f"{key} = {value_text(point[key])}" for key in keys)


def value_text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
