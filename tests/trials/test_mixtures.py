"""Many effects at once: tilted chances, quadrature, composite ratios and pooled trials."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import regsim as rs
from regsim.trials.beliefs import Hypotheses
from regsim.trials.spreads import Spread, mixture_nodes
from regsim.trials.statistics.contrast import Contrast
from regsim.trials.trial import Trial

NORMAL = rs.Normal(null=0, alternative=0.3, sd=1, arms=2)
BINARY = rs.Binary(null=0.4, alternative=0.25)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    counts=st.booleans(),
    looks=st.lists(st.integers(2, 300), min_size=1, max_size=6, unique=True).map(sorted),
    z=st.lists(st.floats(0.2, 4) | st.just(np.inf), min_size=6, max_size=6),
    sides=st.sampled_from([1, 2]),
    futility=st.none() | st.floats(0.05, 0.9),
)
def test_one_tilted_recursion_gives_each_effects_own_chances(counts, looks, z, sides, futility):
    design = rs.Target(max_n=looks[-1], looks=looks, futility=futility)
    trial = Trial(BINARY if counts else NORMAL, design)
    boundary = trial.boundary(trial.region(rs.ZValue(z=z[: len(looks)], sides=sides)))
    effects = np.linspace(0, 1, 9) if counts else np.sinh(np.linspace(-4, 4, 17)) / 3
    stopping, approving = trial.statistic.crossings_at(boundary, effects)
    alone = [trial.statistic.crossings(boundary, effect) for effect in effects.tolist()]
    assert stopping == pytest.approx(np.array([each.stopping for each in alone]), abs=2e-9)
    assert approving == pytest.approx(np.array([each.approving for each in alone]), abs=2e-9)


@pytest.mark.parametrize(
    ("spread", "mean"),
    [
        (Spread(rs.BetaPrior(a=0.3, b=0.8), 0.5), 0.3 / 1.1),
        (Spread(rs.LognormalPrior(median=0.8, sd=0.4), 1), 0.8 * np.exp(0.08)),
        (Spread(rs.NormalPrior(mean=0.37, sd=1e-5), 0), 0.37),
        (Spread(rs.NormalPrior(mean=0, sd=2), 0, side=-1), -2 * np.sqrt(2 / np.pi)),
    ],
)
def test_nodes_have_the_mean_of_their_prior(spread, mean):
    _, effects, chances = mixture_nodes([spread], [1.0], np.linspace(0, 1, 6))
    assert (effects * chances).sum() == pytest.approx(mean, abs=1e-9)


def test_a_composite_ratio_has_its_closed_form_and_its_cut():
    statistic, sd, n = NORMAL.statistic(), 0.2, np.array([100, 400])
    spread = Spread(rs.NormalPrior(mean=0, sd=sd), 0)
    _, effects, chances = mixture_nodes(
        [spread], [1], statistic.breaks(400, [0], spread.extremes())
    )
    contrast = Contrast(effects.ravel(), effects.ravel() > 0, chances.ravel())
    trial = Trial(NORMAL, rs.Target(max_n=400, looks=[100]), hypotheses=Hypotheses(0.5, contrast))
    # The ratio is the posterior odds of a positive effect.
    cuts = stats.norm.ppf(19 / 20) * np.sqrt(n / 4 + sd**-2)
    assert trial.region(19.0).upper == pytest.approx(cuts, abs=1e-7)
    assert trial.statistic.log_lr(cuts, n) == pytest.approx(np.log(19), abs=1e-8)


@pytest.mark.parametrize("sd", [1, "unknown"])
def test_pooled_trials_are_one_larger_trial(sd):
    statistic = rs.Normal(null=0, alternative=rs.CauchyPrior(scale=0.7), sd=sd).statistic()
    outcomes = np.random.default_rng(1).normal(0.4, 1, 30)

    def summary(sample):
        n, spread = np.array([len(sample)]), sample.std(ddof=1)
        value = sample.sum() if sd == 1 else stats.ttest_1samp(sample, 0).statistic
        return np.array([value]), n, spread

    totals = statistic.totals(*summary(outcomes[:11])) + statistic.totals(*summary(outcomes[11:]))
    whole = statistic.log_lr(*summary(outcomes)[:2])
    assert statistic.pooled_log_lr(totals) == pytest.approx(whole)


def test_a_belief_leaves_out_the_harmful_part_of_a_prior():
    endpoint = rs.Normal(null=0, alternative=rs.NormalPrior(mean=0.15, sd=0.2), sd=1)
    trial, z = Trial(endpoint, rs.Fixed(n=100), hypotheses=Hypotheses(0.4)), np.linspace(-5, 4, 10)
    of_prior = 0.4 * stats.norm.pdf(z, 1.5, 5**0.5)
    working = of_prior * stats.norm.cdf((1.5 + 4 * z) / 5 / 0.8**0.5)
    expected = working / (of_prior + 0.6 * stats.norm.pdf(z))
    log_factor = trial.belief.log_factor(trial.statistic.totals(10 * z, np.full(10, 100)))
    assert special.expit(special.logit(trial.belief.prior) + log_factor) == pytest.approx(expected)
    cut = trial.region(rs.Posterior(posterior=expected[7])).upper
    assert cut == pytest.approx([10 * z[7]])
