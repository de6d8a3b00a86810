"""How numbers and lists are written in sentences and tables."""

import math
import re
from collections.abc import Iterable, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any

from regsim.game.rounding import rounded
from regsim.trials.thresholds import ThresholdLike, as_threshold


def is_ban(threshold: ThresholdLike) -> bool:
    return as_threshold(threshold).is_ban


def sides_text(better: str) -> str:
    """Which side of the null is better, as every output says it."""
    if better == "either":
        return "An effect on either side counts."
    return f"A {better} effect is better."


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


def needs_text(threshold: ThresholdLike, ratio_name: str) -> str:
    """A threshold in a title, where a bare number would not say what it is."""
    if threshold == math.inf:
        return "banned"
    text = threshold_text(threshold)
    return f"{ratio_name} {text}" if isinstance(threshold, float) else text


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
    return figure(value, se) if se else f"{round(value, 14):z.3g}"


def significant(value: float, digits: int) -> str:
    """Rounded, but written out: 1230, and not 1.23e+03."""
    return f"{float(f'{value:.{digits}g}'):g}"


def percent(share: float) -> str:
    return f"{share:z.1%}" if not 1e-12 < share < 0.001 else f"{share * 100:.2g}%"


def share_text(share: float, se: float = 0.0, decimals: int = 2) -> str:
    if math.isnan(share):
        return "none"
    tiny = not se and 1e-12 < share < 0.001
    return percent(share) if tiny else f"{figure(100 * share, 100 * se, decimals)}%"


def figure_in(row: Mapping[Any, Any], name: str, decimals: int = 6) -> str:
    """A row's figure, with the standard error that stands beside it."""
    return figure(row[name], row[f"{name}_se"], decimals)


def share_in(row: Mapping[Any, Any], name: str) -> str:
    return share_text(row[name], row[f"{name}_se"])


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(items: Iterable[str]) -> str:
    """ "a, b and c"."""
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def paragraphs(text: str) -> list[str]:
    """A blank line parts them."""
    return [" ".join(part.split()) for part in re.split(r"\n\s*\n", text) if part.strip()]


def asks(thresholds: dict[str, ThresholdLike]) -> str:
    """What a policy does: "asks 8 of fixed and 83.6 of target", or "... and bans target"."""
    first, *others = thresholds.values()
    if len(others) > 1 and all(each == first for each in others):
        verb = "bans" if is_ban(first) else f"asks {threshold_text(first)} of"
        return f"{verb} every design"
    demands = [f"{threshold_text(t)} of {name}" for name, t in thresholds.items() if not is_ban(t)]
    banned = [name for name, threshold in thresholds.items() if is_ban(threshold)]
    return listed(
        f"{verb} {listed(items)}" for verb, items in (("asks", demands), ("bans", banned)) if items
    )


def deterrence_label(ratio: float) -> str:
    return f"deters above {significant(ratio, 3)}"


def exact_or_solved(se: float) -> str:
    """What to call a solution's utility, which has an error if a design is simulated."""
    return "solved" if se > 0 else "exact"
