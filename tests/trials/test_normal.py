"""Exact crossing chances of a normal statistic."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats
from trials.oracles import exits, three_look_crossing

import regsim as rs

NORMAL = rs.Normal(null=0, alternative=0.3, sd=1, better="either")


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize(
    "looks",
    [
        (10_000, 10_001, 20_000),
        (10_000, 19_999, 20_000),
        (19_998, 19_999, 20_000),
        (5, 50, 100),
        (1, 2, 1_000_000),
        (1, 999_999, 1_000_000),
    ],
    ids=str,
)
def test_any_spacing_of_looks_is_accurate_to_nine_places(looks, sides):
    drifts = [shift / math.sqrt(looks[-1]) for shift in (0, 2.5, -1)]
    threshold = rs.PValue(p=sides * stats.norm.sf(1.96), sides=sides)
    result = rs.evaluate(rs.Target(max_n=looks[-1], looks=looks), NORMAL, threshold, drifts)
    expected = [three_look_crossing(looks, 1.96, sides, drift) for drift in drifts]
    assert result.approval == pytest.approx(expected, abs=1e-9)


def test_a_thousand_looks_at_1_96_reject_more_often_than_not():
    """Armitage, McPherson and Rowe's repeated significance test; the value is not regsim's own."""
    threshold = rs.PValue(p=2 * stats.norm.sf(1.96), sides=2)
    result = rs.evaluate(rs.Target(max_n=1000), NORMAL, threshold, 0)
    assert result.approval[0] == pytest.approx(0.5298846, abs=5e-8)


def test_two_looks_at_1_96_have_size_0_083111():
    threshold = rs.PValue(p=2 * stats.norm.sf(1.96), sides=2)
    result = rs.evaluate(rs.Target(max_n=200, looks=2), NORMAL, threshold, 0)
    assert result.approval[0] == pytest.approx(0.083111, abs=5e-7)


def test_a_random_walk_stays_negative_as_sparre_andersen_says():
    """It does so for n steps with chance C(2n, n) / 4^n."""
    result = rs.evaluate(rs.Target(max_n=500), NORMAL, rs.PValue(p=0.5), 0)
    staying = [math.comb(2 * n, n) / 4**n for n in range(1, 501)]
    assert 1 - result.approving[0].cumsum() == pytest.approx(staying, abs=1e-9)


@pytest.mark.parametrize("truth", [0, 0.15, 0.3, -0.5, 3])
def test_walds_test_stops_at_each_look_as_a_dense_grid_says(truth):
    looks = np.array([3, 10, 11, 30, 60, 100])
    lower, upper = ((math.log(r) / 0.3 + 0.15 * looks) / np.sqrt(looks) for r in (0.2, 10))
    below, above = exits(looks, lower, upper, truth)
    result = rs.evaluate(
        rs.Target(max_n=100, looks=looks.tolist(), futility=0.2), NORMAL, 10, truth
    )
    assert result.critical == pytest.approx(upper)
    assert result.approving[0] == pytest.approx(above, abs=1e-9)
    assert result.stopping[0, :-1] == pytest.approx((below + above)[:-1], abs=1e-9)


def test_a_bayes_factor_that_continues_in_two_intervals_matches_its_reference():
    """Reference values that were computed without regsim."""
    endpoint = rs.Normal(null=0, alternative=rs.NormalPrior(mean=0, sd=1), sd=1, better="either")
    result = rs.evaluate(rs.Target(max_n=200, futility="1/6"), endpoint, 6, [0, 0.3])
    assert result.approval == pytest.approx([0.08698557693612499, 0.8327528224888779], abs=1e-9)
    assert result.expected_n == pytest.approx([54.74951621610828, 58.97476215024479], rel=1e-9)


@pytest.mark.parametrize(
    ("endpoint", "n", "shift"),
    [
        (rs.Normal(null=10, alternative=9, sd=4), 90, 1 / (4 / math.sqrt(90))),
        (rs.Normal(null=0, alternative=1, sd=2, arms=2), 91, 1 / math.sqrt(4 / 45 + 4 / 46)),
        (rs.Survival(alternative=0.7), 330, -math.log(0.7) / math.sqrt(4 / 330)),  # Schoenfeld
        (
            rs.Normal(null=0, alternative=1, sd=2, arms=2, allocation_ratio=3), 90,
            1 / math.sqrt(4 / 68 + 4 / 22),
        ),
        (rs.Survival(alternative=0.65, allocation_ratio=2), 190, -math.log(0.65) * 380**0.5 / 3),
        (
            rs.Rates(null=0.5, alternative=0.49), 100_000,  # Woolf
            math.log(51 / 49) / math.sqrt(2 / 25_000 + 1 / 24_500 + 1 / 25_500),
        ),
    ],
    ids=["one arm", "two arms", "survival", "3:1", "survival at 2:1", "rates"],
)  # fmt: skip
def test_one_look_has_the_textbook_power(endpoint, n, shift):
    result = rs.evaluate(rs.Fixed(n=n), endpoint, rs.PValue(p=0.025))
    power = stats.norm.sf(stats.norm.isf(0.025) - shift)
    assert result.approval == pytest.approx([0.025, power], abs=1e-12)


@pytest.mark.parametrize("sd", [1, "unknown"])
@pytest.mark.parametrize("n", [3, 30, 5000])
@pytest.mark.parametrize("p", [0.025, 1e-4, 1e-14])
class TestPowerAveragedOverAPrior:
    """Over a normal prior, z or t is the statistic of a single effect, stretched."""

    @staticmethod
    def stretched_tail(sd, n, p, mean, spread):
        stretch = math.sqrt(1 + n * spread**2)
        shift = mean * math.sqrt(n) / stretch
        if sd == 1:
            return special.ndtr(shift + special.ndtri(p) / stretch)
        return special.nctdtr(n - 1, -shift, special.stdtrit(n - 1, p) / stretch)

    @pytest.mark.parametrize(("mean", "spread"), [(0.3, 0.01), (0.3, 0.5), (0, 20)])
    def test_a_normal_prior_has_the_closed_form(self, sd, n, p, mean, spread):
        endpoint = rs.Normal(
            null=0, alternative=rs.NormalPrior(mean=mean, sd=spread), sd=sd, better="either"
        )
        power = rs.evaluate(rs.Fixed(n=n), endpoint, rs.PValue(p=p)).approval[1]
        assert power == pytest.approx(self.stretched_tail(sd, n, p, mean, spread), abs=1e-9)

    def test_a_cauchy_prior_is_a_mixture_of_normal_ones(self, sd, n, p):
        def mixed(x):  # the prior's sd is its scale over |Z|, and x is log |Z|
            weight = math.sqrt(2 / math.pi) * math.exp(x - math.exp(2 * x) / 2)
            return weight * self.stretched_tail(sd, n, p, 0, 0.707 / math.exp(x))

        endpoint = rs.Normal(
            null=0, alternative=rs.CauchyPrior(scale=0.707), sd=sd, better="either"
        )
        power = rs.evaluate(rs.Fixed(n=n), endpoint, rs.PValue(p=p)).approval[1]
        assert power == pytest.approx(integrate.quad(mixed, -30, 3, epsabs=1e-12)[0], abs=1e-9)


@pytest.mark.parametrize("mean", [-0.2, 0.3])
def test_sequential_power_over_a_positive_prior_is_the_integral_of_power(mean):
    design = rs.Target(max_n=400, looks=[4, 40, 200], futility=0.2)
    prior = rs.NormalPrior(mean=mean, sd=0.4, positive=True)
    endpoint = rs.Normal(null=0, alternative=prior, sd=1)
    effects, weights = special.roots_sh_legendre(300)
    weights = 4 * weights * stats.norm.pdf(4 * effects, mean, 0.4) / stats.norm.sf(0, mean, 0.4)
    each, averaged = (rs.evaluate(design, endpoint, 10, truth) for truth in (4 * effects, prior))
    assert averaged.stopping[0] == pytest.approx(weights @ each.stopping, abs=1e-9)
    assert averaged.approval[0] == pytest.approx(weights @ each.approval, abs=1e-9)
