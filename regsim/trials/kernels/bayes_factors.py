"""Log Bayes factors for a z or a t statistic, and the areas behind those for counts.

Effects are in units of the statistic's standard error, so z is N(effect, 1). `df` is infinite for
a z statistic. With `positive`, the prior keeps only effects above zero.
"""

import math

import numpy as np

from regsim.trials.arrays import Floats, kernel

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


@kernel
def _log_mills(x: float) -> float:
    """log Φ(x) + x²/2, which stays small where Φ underflows."""
    if x > -25:
        return math.log(math.erfc(-x / math.sqrt(2)) / 2) + x * x / 2
    fraction = -x
    for k in range(8, 0, -1):  # Laplace's continued fraction
        fraction = -x + k / fraction
    return -math.log(fraction) - _LOG_ROOT_TWO_PI


@kernel
def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function (DLMF 8.17.22)."""
    older, old = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value = old
    for m in range(1, 10_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            older, old = 1 + term / older, 1 / (1 + term * old)
            value *= older * old
        if abs(older * old - 1) < 1e-13:
            break
    return value


@kernel
def log_beta_above(a: Floats, b: Floats, x: float) -> Floats:
    """The log of the integral of t^(a−1)·(1−t)^(b−1) from x to 1, without underflow."""
    result = np.empty(len(a))
    for i in range(len(a)):
        front = a[i] * math.log(x) + b[i] * math.log1p(-x)
        if x > (a[i] + 1) / (a[i] + b[i] + 2):
            result[i] = front + math.log(_beta_fraction(b[i], a[i], 1 - x) / b[i])
        else:
            whole = math.lgamma(a[i]) + math.lgamma(b[i]) - math.lgamma(a[i] + b[i])
            below = math.exp(front - whole) * _beta_fraction(a[i], b[i], x) / a[i]
            result[i] = whole + math.log1p(-below)
    return result


@kernel
def _log_t_cdf(t: float, df: float, log_beta: float) -> float:
    """log P(T ≤ t), without underflow. `log_beta` is log B(df/2, 1/2)."""
    share = t * t / (df + t * t)
    front = -df / 2 * math.log1p(t * t / df) + np.log(share) / 2 - log_beta
    if t * t * (df + 2) < 6 * df:
        centre = math.exp(front) * _beta_fraction(0.5, df / 2, share)
        return math.log(0.5 + math.copysign(centre, t))
    log_tail = front + math.log(_beta_fraction(df / 2, 0.5, df / (df + t * t)) / df)
    return log_tail if t < 0 else math.log1p(-math.exp(log_tail))


@kernel
def _normal_prior_z(z: float, mean: float, variance: float, positive: bool) -> float:
    if positive:
        prior = mean / math.sqrt(variance)
        posterior = (mean + variance * z) / math.sqrt(variance * (1 + variance))
        # Further above zero nothing is cut off, and the two large terms would only cancel.
        if min(prior, posterior) < 9:
            return _log_mills(posterior) - _log_mills(prior) - math.log1p(variance) / 2
    return ((variance * z * z + mean * (2 * z - mean)) / (1 + variance) - math.log1p(variance)) / 2


@kernel
def _centred_prior(t: float, df: float, variance: float, positive: bool, log_beta: float) -> float:
    """A normal prior about zero has a closed form for t as well."""
    if math.isinf(df):
        return _normal_prior_z(t, 0.0, variance, positive)
    gain = t * t * variance / (df * (1 + variance) + t * t)
    value = ((df + 1) * math.log1p(gain) - math.log1p(variance)) / 2
    if positive:
        posterior = math.copysign(math.sqrt((df + 1) * gain), t)
        value += math.log(2) + _log_t_cdf(posterior, df + 1, log_beta)
    return value


@kernel
def _accumulate(peak: float, total: float, log_term: float) -> tuple[float, float]:
    """Add a term to the sum exp(peak)·total."""
    if log_term > peak:
        return log_term, total * math.exp(peak - log_term) + 1
    return peak, total + math.exp(log_term - peak)


@kernel
def _normal_prior_t(t: float, df: float, mean: float, variance: float, positive: bool) -> float:
    """Average the factor for z over the unknown scale.

    Under the null, z = u·R with u = t/√(df + t²), and R is chi with df + 1 degrees of freedom,
    independent of t. The integrand has one peak, so trapezoids in log R march out from near it.
    """
    u = t / math.sqrt(df + t * t)
    square, linear = 1 - u * u * variance / (1 + variance), u * mean / (1 + variance)
    mode = 2 * (df + 1) / (math.sqrt(linear**2 + 4 * square * (df + 1)) - linear)
    step = min(0.15, 0.6 / math.sqrt(2 * (df + 1) + max(linear * mode, 0.0)))
    peak, total = -np.inf, 0.0
    for direction in (step, -step):
        x = math.log(mode) + min(direction, 0.0)
        while True:
            r = math.exp(x)
            term = (df + 1) * x - r * r / 2 + _normal_prior_z(u * r, mean, variance, positive)
            peak, total = _accumulate(peak, total, term)
            if not term > peak - 32:
                break
            x += direction
    return peak + math.log(total * step) - (df - 1) / 2 * math.log(2) - math.lgamma((df + 1) / 2)


@kernel
def normal_prior(
    statistic: Floats, df: Floats, mean: Floats, variance: Floats, positive: bool
) -> Floats:
    """A normal prior on the effect. Variance 0 gives the likelihood ratio of a point."""
    result = np.empty(len(statistic))
    for i in range(len(statistic)):
        if math.isinf(df[i]):
            result[i] = _normal_prior_z(statistic[i], mean[i], variance[i], positive)
        else:
            result[i] = _normal_prior_t(statistic[i], df[i], mean[i], variance[i], positive)
    return result


@kernel
def cauchy_prior(statistic: Floats, df: Floats, scale: Floats, positive: bool) -> Floats:
    """A Cauchy prior on the effect: for t, the JZS Bayes factor.

    It is a normal prior whose variance is scale²·g, with g inverse chi-square on one degree of
    freedom (Rouder and others, "Bayesian t tests for accepting and rejecting the null
    hypothesis"). Trapezoids in log g converge geometrically.
    """
    step = 0.4
    result = np.empty(len(statistic))
    for i in range(len(statistic)):
        t, nu, base = statistic[i], df[i], scale[i] ** 2
        log_beta = math.lgamma((nu + 1) / 2) + math.lgamma(0.5) - math.lgamma(nu / 2 + 1)
        # Beyond `last` the terms fall as 1/g, so they sum as a geometric series.
        last = math.log1p((1 + t * t) / base) + (16 if positive else 11)
        peak, total, term = -np.inf, 0.0, 0.0
        for x in np.arange(-4.2, last, step):
            g = math.exp(x)
            term = _centred_prior(t, nu, base * g, positive, log_beta) - (x + 1 / g) / 2
            peak, total = _accumulate(peak, total, term)
        total += math.exp(term - peak) / math.expm1(step)
        result[i] = peak + math.log(total * step) - _LOG_ROOT_TWO_PI
    return result
