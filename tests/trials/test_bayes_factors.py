"""Bayes factors, against the definition integrated over the effect."""

import math

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, special, stats

import regsim as rs
from regsim.trials.trial import Trial

PRIORS = [
    rs.CauchyPrior(scale=0.707),
    rs.CauchyPrior(scale=0.707, positive=True),
    rs.CauchyPrior(scale=0.01),
    rs.NormalPrior(mean=0, sd=1),
    rs.NormalPrior(mean=0.3, sd=0.2),
    rs.NormalPrior(mean=0.3, sd=0.5, positive=True),
    rs.NormalPrior(mean=-0.5, sd=0.1, positive=True),
]


def log_factor(alternative, n, statistic, sd="unknown", arms=1):
    """regsim's log Bayes factor for a z or t value."""
    test_statistic = rs.Normal(null=0, alternative=alternative, sd=sd, arms=arms).statistic()
    size = np.array([n])
    return test_statistic.log_lr(statistic / test_statistic.reported(np.ones(1), size), size)[0]


def log_prior(prior, effect):
    if isinstance(prior, rs.CauchyPrior):
        return stats.cauchy.logpdf(effect, scale=prior.scale) + prior.positive * math.log(2)
    normal = stats.norm(prior.mean, prior.sd)
    return normal.logpdf(effect) - prior.positive * normal.logsf(0)


def log_z_ratio(z, shift):
    return z * shift - shift**2 / 2


def log_t_ratio(t, df, shift):
    """The log ratio of the noncentral to the central t density.

    It is the mean of the ratio for z = u·R, where u = t/√(df + t²) and R is chi on df + 1.
    """
    slope = np.asarray(shift)[..., None] * t / math.sqrt(df + t * t)
    mode = np.sqrt(df + 1) * np.exp(np.arcsinh(slope / (2 * math.sqrt(df + 1))))
    width = 1 / np.sqrt(df + 1 + mode**2)
    steps = np.arange(-30, 9, 0.2)
    r = mode * np.exp(width * steps)
    terms = (df + 1) * np.log(r) - r**2 / 2 + slope * r + np.log(0.2 * width)
    constant = (df - 1) / 2 * math.log(2) + math.lgamma((df + 1) / 2)
    return special.logsumexp(terms, axis=-1) - constant - np.square(shift) / 2


def log_average(log_ratio, prior, n):
    """Integrate a ratio over the prior, in log |effect|, on a grid refined around the peak."""
    halves = []
    for sign in (1,) if prior.positive else (1, -1):

        def terms(x, sign=sign):
            effect = sign * np.exp(x)
            return log_ratio(effect * math.sqrt(n)) + log_prior(prior, effect) + x

        x = np.linspace(-45, 9, 600)
        for _ in range(2):
            values = terms(x)
            kept = np.flatnonzero(values > values.max() - 45)
            x = np.linspace(x[max(kept[0] - 1, 0)], x[min(kept[-1] + 1, 599)], 600)
        halves.append(special.logsumexp(terms(x)) + math.log(x[1] - x[0]))
    return special.logsumexp(halves)


@pytest.mark.parametrize(
    ("n", "t", "effect"),
    [(3, 2, 0.5), (3, -1000, 3), (2, 40, 1), (30, -8, 0.8), (100_000, 4, 0.01)],
)
def test_a_point_alternative_is_a_ratio_of_t_densities(n, t, effect):
    """The noncentral density comes from its definition, to 25 digits."""
    with mp.workdps(25):
        df, shift = mp.mpf(n - 1), effect * mp.sqrt(n)
        edges = sorted({0, *(4.0**k for k in range(-8, 3)), *np.linspace(0.96, 1.04, 9)})

        def density(shift):  # t = (Z + shift) / s; constants cancel in the ratio
            def given(s):
                return s**df * mp.exp(-df * (s * s - 1) / 2 - (t * s - shift) ** 2 / 2)

            return mp.quad(given, edges)

        expected = float(mp.log(density(shift) / density(0)))
    assert log_factor(effect, n, t) == pytest.approx(expected, abs=1e-8)
    assert log_t_ratio(t, n - 1, float(shift)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("prior", PRIORS, ids=repr)
@pytest.mark.parametrize("n", [3, 40, 100_000])
@pytest.mark.parametrize("statistic", [-40, -1.7, 0, 2.5, 300])
class TestAgainstIntegration:
    def test_the_factor_for_z_is_the_prior_mean_of_the_ratio(self, prior, n, statistic):
        expected = log_average(lambda shift: log_z_ratio(statistic, shift), prior, n)
        assert log_factor(prior, n, statistic, sd=1) == pytest.approx(expected, abs=1e-8, rel=1e-11)

    def test_the_factor_for_t_is_the_prior_mean_of_the_ratio(self, prior, n, statistic):
        expected = log_average(lambda shift: log_t_ratio(statistic, n - 1, shift), prior, n)
        assert log_factor(prior, n, statistic) == pytest.approx(expected, abs=1e-8, rel=1e-11)


@pytest.mark.parametrize(
    ("n", "t"), [(2, 1e6), (3, 0.1), (3, 1e8), (25, 1e4), (100_000, 1.96), (2_000_000, 1e3)]
)
def test_the_jzs_factor_matches_rouders_formula_for_extreme_t(n, t):
    """Equation 1 of Rouder and others, "Bayesian t tests", to 25 digits."""
    with mp.workdps(25):
        df, square = mp.mpf(n - 1), mp.mpf(t) ** 2

        def mixed(x):  # x is log g
            stretch = 1 + n * mp.exp(x)
            fit = ((1 + square / df) / (1 + square / (stretch * df))) ** ((df + 1) / 2)
            return fit / mp.sqrt(2 * mp.pi * stretch) * mp.exp(-x / 2 - mp.exp(-x) / 2)

        expected = float(mp.log(mp.quad(mixed, range(-6, 75, 5), method="gauss-legendre")))
    assert log_factor(rs.CauchyPrior(scale=1), n, t) == pytest.approx(expected, abs=1e-8, rel=1e-12)


@pytest.mark.parametrize(
    ("n", "arms", "t", "scale", "expected"),
    [
        (30, 1, 2.5, 2**-0.5, 0.996616739746239),
        (100, 2, 2, 2**-0.5, 0.203049673755569),
        (10_000, 2, 1.96, 2**0.5, -2.5647319946141),
    ],
)
def test_the_jzs_factor_agrees_with_bayesfactor(n, arms, t, scale, expected):
    """Values from ttest.tstat in BayesFactor 0.9.12."""
    factor = log_factor(rs.CauchyPrior(scale=scale), n, t, arms=arms)
    assert factor == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.5, 0.5), (2, 30), (400, 100)])
@pytest.mark.parametrize(("n", "s"), [(3, 0), (3, 3), (50, 21), (100_000, 30_400), (100_000, 0)])
def test_a_beta_prior_has_the_beta_function_as_its_marginal(a, b, n, s):
    test_statistic = rs.Binary(null=0.3, alternative=rs.BetaPrior(a=a, b=b)).statistic()
    size = np.array([n])
    with mp.workdps(25):
        null = mp.mpf(0.3) ** s * (1 - mp.mpf(0.3)) ** (n - s)
        expected = float(mp.log(mp.beta(a + s, b + n - s) / mp.beta(a, b) / null))
    count = test_statistic.reported(
        np.array([float(s)]), size
    )  # failures, if the prior leans below
    assert test_statistic.log_lr(count, size)[0] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("sd", [1, "unknown"])
@pytest.mark.parametrize("positive", [False, True])
def test_a_very_narrow_prior_is_a_point_alternative(sd, positive):
    prior = rs.NormalPrior(mean=0.3, sd=1e-9, positive=positive)
    assert log_factor(prior, 100, 2.2, sd) == pytest.approx(log_factor(0.3, 100, 2.2, sd), abs=1e-9)


@pytest.mark.parametrize("prior", [0.5, *PRIORS[3:]], ids=repr)
def test_the_factor_for_t_averages_one_under_the_null(prior):
    def weighted(t):
        return math.exp(log_factor(prior, 5, t)) * (1 + t * t / 4) ** -2.5 * 3 / 8

    assert integrate.quad(weighted, -np.inf, np.inf)[0] == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("sd", [1, "unknown"])
@pytest.mark.parametrize(
    "alternative",
    [0.5, *PRIORS, rs.NormalPrior(mean=-1, sd=0.05), rs.NormalPrior(mean=1e-15, sd=1)],
    ids=repr,
)
def test_the_winning_region_is_where_the_factor_reaches_the_threshold(sd, alternative):
    """Two-sided priors win in both tails, and few patients put some thresholds out of reach."""
    endpoint = rs.Normal(null=0, alternative=alternative, sd=sd)
    trial = Trial(endpoint, rs.Target(max_n=100_000, looks=[2, 3, 10, 100, 1000]))
    look, z = (a.ravel() for a in np.meshgrid(range(6), np.sinh(np.linspace(-7, 7, 150))))
    n = trial.looks[look]
    statistic = z / trial.statistic.reported(np.ones(len(n)), n)
    log_lr = trial.statistic.log_lr(statistic, n)
    for ratio in (0.1, 1.0, 3.0, 1000.0):
        assert np.array_equal(trial.region(ratio).holds(look, statistic), log_lr >= math.log(ratio))
