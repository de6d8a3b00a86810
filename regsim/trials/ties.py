"""The one place where ties are settled.

A ratio at or above its threshold is approved, and ties are real: 3/7 against 6/7 hits 8 exactly.
Two log ratios therefore count as equal when they are closer than rounding could have put them.
"""

from typing import Any


def tie_margin(n: Any) -> Any:
    """More than the rounding error of a log ratio over `n` patients."""
    return 1e-12 + 2e-14 * n


def reaches(log_lr: Any, log_threshold: Any, n: Any) -> Any:
    """Whether a ratio from `n` patients is at or above a threshold."""
    return log_lr >= log_threshold - tie_margin(n)
