"""The figures of an assessment, against published software, SciPy and closed forms."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import integrate, special, stats

import regsim as rs

COUNTS = ["deaths_treated", "n_treated", "deaths_control", "n_control"]


def jzs(scale=0.5**0.5, arms=1, **more):
    prior = rs.CauchyPrior(scale=scale, **more)
    return rs.Normal(null=0, alternative=prior, sd="unknown", arms=arms)


def conditional_log_lr(events, n, null, alternative):
    margins = sum(n), n[0], sum(events)
    odds_ratio = math.exp(special.logit(alternative) - special.logit(null))
    working = stats.nchypergeom_fisher.logpmf(events[0], *margins, odds_ratio)
    return working - stats.hypergeom.logpmf(events[0], *margins)


@pytest.mark.parametrize(
    ("n", "mean", "endpoint", "log_lr"),
    [
        # BayesFactor 0.9.12, ttest.tstat
        (30, 0.45643546458763845, jzs(), 0.996616739746239),
        ([50, 50], [0.4, 0], jzs(arms=2), 0.203049673755569),
        ([5000, 5000], [0.0392, 0], jzs(2**0.5, arms=2), -2.5647319946141),
        # Independent quadrature: data against a one-sided prior, and a factor beyond a float.
        (100, -0.8, jzs(positive=True), -4.2608134880907365),
        ([100, 100], [141.4213562373095, 0], jzs(arms=2), 836.0536069786743),
    ],
)
def test_jzs_bayes_factors(n, mean, endpoint, log_lr):
    found = rs.assess({"n": n, "mean": mean, "sd": np.ones_like(n)}, endpoint)
    assert found.log_lr == approx(log_lr, rel=1e-6, abs=1e-6)


def test_a_vaccine_trial_with_rates_as_fractions():
    found = rs.assess({"n": 170, "successes": 8}, rs.Binary(null="7/17", alternative="1/3"))
    assert found.log_lr == approx(8 * math.log(17 / 21) + 162 * math.log(17 / 15), rel=1e-12)


@pytest.mark.parametrize("successes", [0, 7, 19, 30])
@pytest.mark.parametrize(("alternative", "side"), [(0.6, "greater"), (0.2, "less")])
def test_one_arm_of_counts(successes, alternative, side):
    data, endpoint = {"n": 30, "successes": successes}, {"null": 0.4, "alternative": alternative}
    found = rs.assess(data, endpoint, stakes={"prior_effective": 0.2})
    useless, working = stats.binom.pmf(successes, 30, [0.4, alternative])
    assert found.log_lr == approx(math.log(working / useless))
    assert found.posterior == approx(0.2 * working / (0.2 * working + 0.8 * useless))
    assert found.p_nominal == approx(stats.binomtest(successes, 30, 0.4, side).pvalue)
    assert found.estimate.value == successes / 30
    assert found.estimate.interval == approx(stats.binomtest(successes, 30).proportion_ci())


def test_a_two_sided_prior_or_threshold_doubles_the_smaller_tail():
    data, doubled = {"n": 30, "successes": 7}, 2 * stats.binom.cdf(7, 30, 0.4)
    flat = rs.assess(data, rs.Binary(null=0.4, alternative=rs.BetaPrior(a=1, b=1)), rs.Fixed(n=30))
    assert flat.log_lr == approx(-math.log(31) - stats.binom.logpmf(7, 30, 0.4))
    point = rs.assess(
        data, rs.Binary(null=0.4, alternative=0.6), rs.Fixed(n=30), {"p": 0.1, "sides": 2}
    )
    for found in (flat, point):
        assert (found.sides, found.p_nominal, found.p_design) == approx((2, doubled, doubled))
    assert point.approved is False


@pytest.mark.parametrize(
    ("events", "n"),
    [((27, 52), (295, 307)), ((0, 4), (9, 12)), ((5, 0), (5, 7)), ((900, 1000), (10_000, 9000))],
)
@pytest.mark.parametrize(("alternative", "side"), [(0.05, "less"), (0.12, "greater")])
def test_two_arms_of_counts_are_exact_given_the_margins(events, n, alternative, side):
    found = rs.assess({"n": n, "successes": events}, rs.Rates(null=0.1, alternative=alternative))
    table = np.transpose([events, np.subtract(n, events)])
    odds_ratio = stats.contingency.odds_ratio(table)
    assert found.log_lr == approx(conditional_log_lr(events, n, 0.1, alternative))
    assert found.p_nominal == approx(stats.fisher_exact(table, side).pvalue)
    assert found.estimate.value == approx(odds_ratio.statistic)
    assert found.estimate.interval == approx(odds_ratio.confidence_interval())


def test_no_events_in_either_arm_are_no_evidence():
    found = rs.assess({"n": [9, 9], "successes": [0, 0]}, rs.Rates(null=0.1, alternative=0.05))
    assert (found.log_lr, found.p_nominal, found.estimate.interval) == (0, 1, (0, math.inf))


def test_means_with_a_known_sd_and_unequal_arms():
    endpoint = rs.Normal(null=1, alternative=-1, sd=3, arms=2)
    found, se = rs.assess({"n": [10, 40], "mean": [4.5, 5]}, endpoint), 3 * (1 / 10 + 1 / 40) ** 0.5
    assert found.log_lr == approx(stats.norm.logpdf(-0.5, -1, se) - stats.norm.logpdf(-0.5, 1, se))
    assert found.p_nominal == approx(stats.norm.cdf(-0.5, 1, se))
    assert found.estimate.interval == approx(stats.norm.interval(0.95, -0.5, se))


def test_patient_rows_give_welchs_test_and_the_ratio_of_the_pooled_t():
    generator = np.random.default_rng(1)
    treated, control = generator.normal(1e6 + 1, 2, 14), generator.normal(1e6, 2, 23)
    rows = pd.DataFrame({"outcome": [*treated, *control], "arm": ["treated"] * 14 + ["other"] * 23})
    found = rs.assess(rows, rs.Normal(null=0, alternative=0.5, sd="unknown", arms=2))
    test, shift = stats.ttest_ind(treated, control), 0.5 * (14 * 23 / 37) ** 0.5
    welch = stats.ttest_ind(treated, control, equal_var=False)
    assert found.p_nominal == approx(stats.t.sf(welch.statistic, welch.df))
    assert found.estimate.interval == approx(welch.confidence_interval())
    ratio = stats.nct.pdf(test.statistic, 35, shift) / stats.t.pdf(test.statistic, 35)
    assert found.log_lr == approx(math.log(ratio))


@pytest.mark.parametrize("null", [0, 1])
def test_the_sleep_data_by_paired_columns(null):
    sleep = pd.read_csv(rs.example("sleep"))
    found = rs.assess(rs.example("sleep"), {"null": null}, paired=["drug2", "drug1"])
    test = stats.ttest_1samp(sleep.drug2 - sleep.drug1, null)
    assert found.p_nominal == approx(test.pvalue)
    assert found.estimate.interval == approx(test.confidence_interval())

    def density(effect):
        return stats.nct.pdf(test.statistic, 9, effect * 10**0.5) * stats.cauchy.pdf(
            effect, 0, 0.5**0.5
        )

    factor = integrate.quad(density, -2, 6)[0] / stats.t.pdf(test.statistic, 9)
    assert found.log_lr == approx(math.log(factor), abs=1e-6)


def test_the_indomethacin_trial():
    columns = {"outcome": "pancreatitis", "arm": "arm", "treated": "indomethacin"}
    found = rs.assess("indo_rct.csv", {"null": 0.1, "alternative": 0.05}, **columns)
    assert found.arms == [{"n": 295, "successes": 27}, {"n": 307, "successes": 52}]
    # The noncentral hypergeometric distribution, and Fisher's exact test.
    assert found.log_lr == approx(4.045212187556366, rel=1e-9)
    assert found.p_nominal == approx(0.0032106390768349316, rel=1e-9)


def test_the_magnesium_series_loses_its_peak():
    found = rs.assess("magnesium", {"null": 0.1, "alternative": 0.08}, threshold=20, counts=COUNTS)
    trials = pd.read_csv(rs.example("magnesium"))[COUNTS].to_numpy()
    capital = np.cumsum([conditional_log_lr(row[::2], row[1::2], 0.1, 0.08) for row in trials])
    assert found.series.log_capital == approx(capital)
    assert (round(found.series.peak_log_capital, 4), round(found.log_lr, 4)) == (9.9379, -34.1318)
    assert found.series.peak_trial == capital.argmax() + 1
    assert found.series.dynamic_p == approx(math.exp(-capital.max()))
    assert found.approved is False
    assert not found.judgements[0].convinced["bettor"]


def test_a_prior_learns_along_a_one_arm_series():
    trials = pd.DataFrame({"successes": [2, 9], "n": [5, 10]})
    series = rs.assess(trials, rs.Binary(null=0.5, alternative=rs.BetaPrior(a=1, b=1))).series
    assert np.exp(series.log_capital) == approx(special.beta([3, 12], [4, 5]) * [2**5, 2**15])


def test_capital_that_never_rises_has_a_dynamic_p_of_one():
    trials = pd.DataFrame({"successes": [2, 3], "n": [10, 10]})
    series = rs.assess(trials, rs.Binary(null=0.5, alternative=0.7)).series
    assert (series.peak_trial, series.dynamic_p) == (0, 1)


UNEQUAL = {"n": [12, 60], "mean": [14, 10], "sd": [9, 3]}


@pytest.mark.parametrize("design", [None, rs.Fixed(n=72), rs.Target(max_n=144, looks=2)])
def test_unequal_variances_are_tested_as_welch_does(design):
    welch = stats.ttest_ind_from_stats(14, 9, 12, 10, 3, 60, equal_var=False).pvalue
    assert round(welch, 3) == 0.155
    for level, approved in ((0.99 * welch, False), (1.01 * welch, True)):
        found = rs.assess(UNEQUAL, None, design, {"p": level, "sides": 2}, better="higher")
        assert (found.approved, found.p_nominal) == (approved, approx(welch))
    if design:
        assert abs(found.p_design - welch) <= 4 * found.judgements[0].p_design_se + 1e-12
    rule = {"alpha": 0.025, "spending": "pocock"}
    assert rs.assess(UNEQUAL, None, design, rule, better="higher").approved is False


@pytest.mark.parametrize("threshold", [3, {"posterior": 0.5}, {"ratio": 3, "trials": 2}])
@pytest.mark.parametrize("sds", [[9, 3], [1, 5]])  # the pooled error is too small, or too large
def test_unequal_variances_leave_the_bayes_factor_no_verdict(threshold, sds):
    found = rs.assess(UNEQUAL | {"sd": sds}, threshold=threshold, better="higher")
    (judged,) = found.judgements
    assert found.approved is found.posterior is judged.convinced["bayesian"] is None
    assert "equal variances" in judged.note


def test_equal_arms_keep_the_bayes_factor_whatever_their_variances():
    found = rs.assess(UNEQUAL | {"n": [60, 60]}, threshold=3, better="higher")
    assert found.approved is True


@pytest.mark.parametrize("precision", [np.float64, np.float32])
@pytest.mark.parametrize("shift", [0.2, 1000.1])
def test_rounding_is_not_taken_for_variation(precision, shift):
    before = np.array([5.1, 6.4, 7.2, 4.9, 8.3, 6.0])
    rows = pd.DataFrame({"before": before, "after": (before + shift).round(1)}, dtype=precision)
    with pytest.raises(rs.InputError, match="the outcomes do not vary"):
        rs.assess(rows, paired=["after", "before"])
    with pytest.raises(rs.InputError, match="the outcomes do not vary"):
        rs.assess(pd.DataFrame({"change": (before + shift).round(1) - before}))


@pytest.mark.parametrize("kind", [{}, {"kind": "normal", "sd": "unknown", "arms": 2}])
def test_a_one_sided_prior_goes_with_a_margin(kind):
    prior = {"prior": "cauchy", "scale": 0.5**0.5, "positive": True}
    data = {"n": [40, 40], "mean": [49.5, 50], "sd": [5, 5]}
    found = rs.assess(data, kind | {"null": -3, "alternative": prior})
    t = 2.5 / (5 * (2 / 40) ** 0.5)

    def density(effect):
        return stats.nct.pdf(t, 78, effect * 20**0.5) * stats.halfcauchy.pdf(effect, 0, 0.5**0.5)

    factor = integrate.quad(density, 0, 3)[0] / stats.t.pdf(t, 78)
    assert math.exp(found.log_lr) == approx(factor) == approx(3.864, abs=5e-4)
