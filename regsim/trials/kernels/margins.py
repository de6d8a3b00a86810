"""The evidence in a two-by-two table, given its margins.

`count` of the `treated` patients have the favourable outcome, and `total` of all the patients do.
Given the total, the count has Fisher's noncentral hypergeometric distribution: its chance is in
proportion to the weight C(treated, count)·C(control, total − count)·odds_ratio^count.

Each scale of evidence rises with the count, so at each total a threshold is one cut on the count.
"""

import math
from typing import NamedTuple

import numpy as np

from regsim.trials.arrays import Floats, Ints, kernel

LOG_RATIO = 0  # the log likelihood ratio
UPPER_TAIL = 1  # minus the log of the null chance of this count or more
LOWER_TAIL = 2  # the log of the null chance of this count or fewer
EXACT = 3  # the log of twice the smaller tail, negated if it is the upper; 0 if neither is small
SCORE = 4  # the z of the score test

_BEYOND = 1e300  # the evidence of a count that no table has; it falls short of an infinite cut
_LOG_FACTORIALS = np.array([math.lgamma(k + 1) for k in range(2048)])


class Hypotheses(NamedTuple):
    null_odds_ratio: float
    alternative_odds_ratio: float
    null_difference: float


@kernel
def _possible(treated: int, control: int, total: int) -> tuple[int, int]:
    return max(total - control, 0), min(total, treated)


@kernel
def _log_factorial(k: int) -> float:
    return _LOG_FACTORIALS[k] if k < len(_LOG_FACTORIALS) else math.lgamma(k + 1)


@kernel
def _log_choose(n: int, k: int) -> float:
    return _log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)


@kernel
def _log_weight(treated: int, control: int, total: int, count: int, odds_ratio: float) -> float:
    ways = _log_choose(treated, count) + _log_choose(control, total - count)
    return ways + count * math.log(odds_ratio)


@kernel
def _weights_above(treated: int, control: int, total: int, count: int, odds_ratio: float) -> float:
    """The weights of all larger counts, relative to this one's, which is at or past the mode."""
    weight, weights = 1.0, 0.0
    for x in range(count, min(total, treated)):
        weight *= odds_ratio * ((treated - x) * (total - x)) / ((x + 1) * (control - total + x + 1))
        weights += weight
        if weight < 1e-17:
            break
    return weights


@kernel
def mode_of(treated: int, control: int, total: int, odds_ratio: float) -> int:
    """The last count whose weight is no less than the one before: the root of a quadratic."""
    b = odds_ratio * (treated + total + 2) + control - total
    c = odds_ratio * (treated + 1) * (total + 1)
    radical = math.sqrt(max(b * b - 4 * (odds_ratio - 1) * c, 0.0))
    root = 2 * c / (b + radical) if b >= 0 else (radical - b) / (2 * (1 - odds_ratio))
    fewest, most = _possible(treated, control, total)
    return int(min(max(root, fewest), most))


@kernel
def _log_sum(treated: int, control: int, total: int, odds_ratio: float) -> float:
    """The log of the sum of every count's weight."""
    mode = mode_of(treated, control, total, odds_ratio)
    above = _weights_above(treated, control, total, mode, odds_ratio)
    below = _weights_above(control, treated, total, total - mode, 1 / odds_ratio)
    return _log_weight(treated, control, total, mode, odds_ratio) + math.log(1 + above + below)


@kernel
def _log_sums(treated: int, control: int, first: int, end: int, odds_ratio: float) -> Floats:
    """`_log_sum` for the totals from `first` up to `end`.

    The sums c[m] are the coefficients of (1 + odds_ratio·t)^treated·(1 + t)^control, so
        (m + 1)·c[m + 1] = (odds_ratio + 1)·(turn − m)·c[m] + odds_ratio·(n − m + 1)·c[m − 1].
    It is run from each end toward `turn`, because then no term is subtracted.
    """
    n, sums = treated + control, np.empty(end - first)
    turn = (odds_ratio * treated + control) / (odds_ratio + 1)
    middle = min(max(int(turn) + 1, first), end)
    for m in (first, min(first + 1, end - 1), max(end - 2, first), end - 1):
        sums[m - first] = _log_sum(treated, control, m, odds_ratio)
    if end - first <= 4:
        return sums
    rise = math.exp(sums[1] - sums[0])
    for m in range(first + 1, middle - 1):
        rise = ((odds_ratio + 1) * (turn - m) + odds_ratio * (n - m + 1) / rise) / (m + 1)
        sums[m + 1 - first] = sums[m - first] + math.log(rise)
    fall = math.exp(sums[-2] - sums[-1])
    for m in range(end - 2, middle, -1):
        fall = ((odds_ratio + 1) * (m - turn) + (m + 1) / fall) / (odds_ratio * (n - m + 1))
        sums[m - 1 - first] = sums[m - first] + math.log(fall)
    return sums


@kernel
def _log_at_least(
    treated: int, control: int, total: int, count: int, odds_ratio: float, log_sum: float
) -> float:
    """The log chance of `count` or more. Whichever tail lacks the mode is the one summed."""
    if count <= max(total - control, 0):
        return 0.0
    if count > mode_of(treated, control, total, odds_ratio):
        above = _weights_above(treated, control, total, count, odds_ratio)
        here = _log_weight(treated, control, total, count, odds_ratio) - log_sum
        return here + math.log(1 + above)
    below = _weights_above(control, treated, total, total - count + 1, 1 / odds_ratio)
    here = _log_weight(treated, control, total, count - 1, odds_ratio) - log_sum
    return math.log1p(-math.exp(here) * (1 + below))


@kernel
def _likeliest_rate(treated_rate: float, control_rate: float, share: float, gap: float) -> float:
    """The treated arm's likeliest rate, if it exceeds the control's by `gap`.

    `share` is control patients per treated patient. This is the cubic's root in the appendix of
    Farrington and Manning, "Test statistics and sample size formulae for comparative binomial
    trials with null hypothesis of non-zero risk difference or non-unity relative risk".
    """
    a, pooled = 1 + share, treated_rate + share * control_rate
    if gap == 0:
        return pooled / a
    b = -(a + pooled + gap * (share + 2)) / (3 * a)
    c = (gap * gap + gap * (2 * treated_rate + a) + pooled) / a
    d = -treated_rate * gap * (1 + gap) / a
    u, v = math.sqrt(max(b * b - c / 3, 1e-100)), b**3 - b * c / 2 + d / 2
    angle = (math.pi + math.acos(min(max(v / u**3, -1.0), 1.0))) / 3
    return min(max(2 * u * math.cos(angle) - b, gap, 0.0), 1 + gap, 1.0)


@kernel
def _score(treated: int, control: int, total: int, count: int, gap: float) -> float:
    treated_rate, control_rate = count / treated, (total - count) / control
    rate = _likeliest_rate(treated_rate, control_rate, control / treated, gap)
    variance = rate * (1 - rate) / treated + (rate - gap) * (1 - rate + gap) / control
    if variance <= 0:  # every patient had the same outcome
        return 0.0
    return (treated_rate - control_rate - gap) / math.sqrt(variance)


@kernel
def _of_test(
    scale: int, treated: int, control: int, total: int, count: int, hypotheses: Hypotheses,
    log_sum: float,
) -> float:  # fmt: skip
    """A count on one of the tests' scales. `log_sum` is the null's."""
    fewest, most = _possible(treated, control, total)
    if not fewest <= count <= most:
        return math.copysign(_BEYOND, count - fewest)
    if scale == SCORE:
        return _score(treated, control, total, count, hypotheses.null_difference)
    odds_ratio = hypotheses.null_odds_ratio
    upper = treated, control, total, count, odds_ratio, log_sum
    # Few among the treated is many among the controls.
    swapped = log_sum - total * math.log(odds_ratio)
    lower = control, treated, total, total - count, 1 / odds_ratio, swapped
    if scale == UPPER_TAIL:
        return -_log_at_least(*upper)
    if scale == LOWER_TAIL:
        return _log_at_least(*lower)
    # The median is within one of the mode, so farther out only one tail can be small.
    mode, value = mode_of(treated, control, total, odds_ratio), 0.0
    if count >= mode - 1:
        value -= min(_log_at_least(*upper) + math.log(2), 0.0)
    if count <= mode + 1:
        value += min(_log_at_least(*lower) + math.log(2), 0.0)
    return value


@kernel
def evidence(
    scale: int, treated: Ints, control: Ints, totals: Ints, counts: Floats, hypotheses: Hypotheses
) -> Floats:
    """Each table's place on a scale. A count that a head start has moved is rounded for a test."""
    null, alternative, _ = hypotheses
    values, margins = np.empty(len(counts)), (-1, -1, -1)
    null_sum = alternative_sum = 0.0
    for i in range(len(counts)):
        if scale != SCORE and margins != (treated[i], control[i], totals[i]):
            null_sum = _log_sum(treated[i], control[i], totals[i], null)
            if scale == LOG_RATIO:
                alternative_sum = _log_sum(treated[i], control[i], totals[i], alternative)
        margins = treated[i], control[i], totals[i]
        if scale == LOG_RATIO:
            values[i] = counts[i] * math.log(alternative / null) - (alternative_sum - null_sum)
        else:
            values[i] = _of_test(scale, *margins, math.floor(counts[i] + 0.5), hypotheses, null_sum)
    return values


@kernel
def count_cuts(
    scale: int, cut: float, treated: int, control: int, first: int, end: int, hypotheses: Hypotheses
) -> Floats:
    """For the totals from `first` up to `end`, the count at which a scale reaches `cut`."""
    cuts = np.full(end - first, cut)
    if math.isinf(cut):
        return cuts
    null, alternative, _ = hypotheses
    null_sums = _log_sums(treated, control, first, end, null)
    if scale == LOG_RATIO:
        alternative_sums = _log_sums(treated, control, first, end, alternative)
        per_count = math.log(alternative / null)
        for i in range(len(cuts)):
            cuts[i] = (cut + (alternative_sums[i] - null_sums[i])) / per_count
        return cuts
    low, high = _possible(treated, control, first)
    high += 1
    for i in range(len(cuts)):
        while low < high:
            count = (low + high) // 2
            if _of_test(scale, treated, control, first + i, count, hypotheses, null_sums[i]) >= cut:
                high = count
            else:
                low = count + 1
        cuts[i] = low - 0.5
        # A success helps the drug if it is a treated patient's and harms it if a control's, so one
        # more in the total raises the count needed by one at most.
        high = low + 1
    return cuts
