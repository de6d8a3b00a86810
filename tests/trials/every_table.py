"""Two-arm trials by brute force: every table at every look, from SciPy's distributions."""

from functools import cache

import numpy as np
from scipy import optimize, special, stats


def odds_ratio(rate, control):
    return rate / (1 - rate) / (control / (1 - control))


def likeliest_control_rate(x, treated, y, control, gap):
    """The root of the score equation, or else the end of the range that the likelihood prefers."""

    def slope(rate):
        other = rate + gap
        return x / other - (treated - x) / (1 - other) + y / rate - (control - y) / (1 - rate)

    low, high = max(0, -gap) + 1e-13, min(1, 1 - gap) - 1e-13
    if slope(low) * slope(high) > 0:
        return low if slope(low) < 0 else high
    return optimize.brentq(slope, low, high, xtol=1e-15)


@cache
def evidence(treated, control, null, alternative, control_rate, test):
    """By [treated events][control events]: the log ratio, and p for benefit and for harm."""
    x, y = np.indices((treated + 1, control + 1))
    log_ways = np.log(special.comb(treated, x)) + np.log(special.comb(control, y))

    def given_total(rate):
        weights = np.exp(log_ways + x * np.log(odds_ratio(rate, control_rate)))
        return weights / np.bincount((x + y).ravel(), weights.ravel())[x + y]

    chances = given_total(null)
    more, fewer = chances.copy(), chances.copy()
    if test == "exact":
        for i in range(treated):
            more[treated - i - 1, 1:] += more[treated - i, :-1]
            fewer[i + 1, :-1] += fewer[i, 1:]
    else:
        gap = null - control_rate
        rate = np.vectorize(likeliest_control_rate)(x, treated, y, control, gap)
        variance = (rate + gap) * (1 - rate - gap) / treated + rate * (1 - rate) / control
        z = (x / treated - y / control - gap) / np.sqrt(variance)
        more, fewer = stats.norm.sf(z), stats.norm.cdf(z)
    tails = (more, fewer) if alternative > null else (fewer, more)
    return np.log(given_total(alternative) / chances), *tails


def follow(arms, rates, stops):
    """Per look, the chance of stopping with each table. `stops` has a grid for each interim."""
    mass, before, ends = np.ones((1, 1)), (0, 0), []
    for sizes, stop in zip(arms, [*stops[: len(arms) - 1], True], strict=True):
        treated, control = (
            stats.binom.pmf(np.arange(now + 1)[:, None] - np.arange(then + 1), now - then, rate)
            for now, then, rate in zip(sizes, before, rates, strict=True)
        )
        mass = treated @ mass @ control.T
        ends.append(np.where(stop, mass, 0))
        mass, before = mass - ends[-1], sizes
    return ends
