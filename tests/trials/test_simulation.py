"""What `simulate` promises: calibrated evidence, repeatable samples and small memory."""

import math
import tracemalloc

import numpy as np
import pytest
from scipy import special, stats
from trials.oracles import assert_within_four_se

import regsim as rs

BINARY = rs.Binary(null=0.5, alternative=0.65)
NORMAL = rs.Normal(null=0, alternative=0.3, sd=1)
T_TEST = rs.Normal(null=0, alternative=0.3, sd="unknown")
ENDPOINTS = {
    "binary": BINARY,
    "beta prior": rs.Binary(null=0.5, alternative=rs.BetaPrior(a=2, b=3)),
    "normal": NORMAL,
    "normal prior": NORMAL.but(alternative=rs.NormalPrior(mean=0.1, sd=0.4, positive=True)),
    "t": T_TEST,
    "t, normal prior": T_TEST.but(alternative=rs.NormalPrior(mean=-0.3, sd=0.4)),
    "JZS": T_TEST.but(alternative=rs.CauchyPrior(scale=0.707), arms=2),
}
RULES = {
    "a fixed sample": (rs.Fixed(n=30), 5),
    "stopping on a high": (rs.Target(max_n=30), 5),
    "stopping at either bound": (rs.Target(max_n=30, futility=0.4), 3),
    "peeking at p": (rs.Target(max_n=30), rs.PValue(p=0.1)),
}


@pytest.mark.parametrize("endpoint", ENDPOINTS.values(), ids=ENDPOINTS)
@pytest.mark.parametrize(("design", "threshold"), RULES.values(), ids=RULES)
def test_the_posterior_is_calibrated_whatever_the_stopping_rule(endpoint, design, threshold):
    """Rouder's claim: of the drugs believed to work with chance x, a share x do work."""
    trials = 8000
    useless = rs.simulate(design, endpoint, threshold, endpoint.null, trials, seed=1)
    working = rs.simulate(design, endpoint, threshold, endpoint.alternative, trials, seed=2)
    belief = special.expit([useless.log_lr, working.log_lr])  # from even prior odds
    band = np.digitize(belief, [0.2, 0.4, 0.6, 0.8])
    for k in np.unique(band):
        surprises = (np.array([[0], [1]]) - belief) * (band == k)
        se = math.sqrt(surprises.var(axis=1).sum() / trials)
        assert_within_four_se(surprises.mean(axis=1).sum(), 0, se)


@pytest.mark.parametrize("endpoint", [BINARY, NORMAL, T_TEST], ids=["binary", "normal", "t"])
class TestEveryFamily:
    def test_more_trials_extend_the_same_sample(self, endpoint):
        few, many = (rs.simulate(rs.Target(max_n=9), endpoint, 3, trials=n) for n in (50, 20_000))
        assert np.array_equal(few.log_lr, many.log_lr[:50])
        assert not np.array_equal(few.log_lr, many.log_lr[16_384:][:50])

    def test_another_seed_gives_another_sample(self, endpoint):
        one, other = (rs.simulate(rs.Fixed(n=30), endpoint, 3, trials=50, seed=s) for s in (0, 1))
        assert not np.array_equal(one.log_lr, other.log_lr)

    def test_two_thresholds_meet_the_same_patients(self, endpoint):
        low, high = (rs.simulate(rs.Target(max_n=40), endpoint, r, trials=2000) for r in (3, 6))
        assert np.all(low.n <= high.n)
        assert np.array_equal(low.log_lr[low.n == 40], high.log_lr[low.n == 40])

    def test_a_million_patients_take_no_more_memory_than_a_hundred(self, endpoint):
        def peak_bytes(patients):
            design = rs.Target(max_n=patients, looks=10)
            tracemalloc.start()  # it sees NumPy's and Numba's arrays
            try:
                trials = rs.simulate(design, endpoint, math.inf, trials=5)
                assert np.all(trials.n == patients)
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

        rs.simulate(rs.Fixed(n=9), endpoint, 3, trials=1)  # load the kernels first
        assert peak_bytes(1_000_000) < peak_bytes(100) + 50_000


@pytest.mark.parametrize("endpoint", [BINARY, NORMAL], ids=["binary", "normal"])
def test_a_look_after_each_of_a_million_patients_keeps_the_boundary_and_no_paths(endpoint):
    def peak_bytes(trials):
        tracemalloc.start()
        try:
            rs.simulate(rs.Target(max_n=1_000_000), endpoint, math.inf, trials=trials)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    rs.simulate(rs.Fixed(n=9), endpoint, 3, trials=1)
    assert peak_bytes(20) < peak_bytes(1) + 50_000


def test_the_estimate_and_the_ratio_describe_the_same_patients():
    falling = rs.simulate(rs.Target(max_n=40), rs.Binary(null=0.5, alternative=0.3), 5, trials=200)
    successes = np.round(falling.estimate * falling.n)
    log_lr = np.subtract(*(stats.binom.logpmf(successes, falling.n, p) for p in (0.3, 0.5)))
    assert falling.log_lr == pytest.approx(log_lr)

    means = rs.simulate(rs.Target(max_n=40), rs.Normal(null=10, alternative=9, sd=3), 5, trials=200)
    log_lr = np.subtract(*(stats.norm.logpdf(means.estimate, m, 3 / means.n**0.5) for m in (9, 10)))
    assert means.log_lr == pytest.approx(log_lr)
