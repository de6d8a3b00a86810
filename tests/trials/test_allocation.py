"""Allocation rules, what steering does to them, and the evidence of the linear model."""

import math
import re

import numpy as np
import pytest
from scipy import stats
from trials.oracles import assert_share, assert_within_four_se

import regsim as rs
from regsim.trials.audit import audit, case_books
from regsim.trials.kernels.patients import CHANCE, COVARIATES, OUTCOME, TREATED
from regsim.trials.trial import Trial

PLAIN = rs.Normal(null=0, alternative=0.5, sd=1, arms=2, hidden=0.3)
RICH = PLAIN.but(alternative=0.8, sd=1.2, covariates=2, measured=0.36, slope=0.4)
UNSTEERABLE = {
    "alternation": None,
    "simple": rs.Simple(),
    "open simple": rs.Simple(concealed=False),
    "blocks": rs.Blocks(size=6),
    "coin": rs.BiasedCoin(),
    "minimisation": rs.Minimisation(p=1),
    "admissible": rs.Admissible(),
}
RIGHT_GUESSES = {
    "discretion": (rs.Discretion(), 1),
    "open blocks of 2": (rs.Blocks(size=2, concealed=False), 0.75),
    "open blocks of 4": (rs.Blocks(size=4, concealed=False), 0.70833),
    "open blocks of 6": (rs.Blocks(size=6, concealed=False), 0.68333),
    "open coin": (rs.BiasedCoin(p="2/3", concealed=False), 0.625),
    "open simple": (rs.Simple(concealed=False), 0.5),
    "concealed blocks": (rs.Blocks(size=2), 0.5),
}


def books_of(allocation, endpoint, n, trials, lean=1):
    trial = Trial(endpoint, rs.Fixed(n=n, allocation=allocation))
    boundary, test_statistic = trial.boundary(trial.region(8.0)), trial.statistic.leaning(lean)
    stops, books = case_books(test_statistic, boundary, endpoint.alternative, range(trials), seed=1)
    return test_statistic.log_lr(stops.statistic, np.full(trials, n)), books


def columns(book):
    """The nuisance terms, the treatment terms, and outcomes in residual standard deviations."""
    treated, covariates = book[:, TREATED], book[:, COVARIATES:]
    nuisance = np.column_stack([np.ones(len(book)), covariates])
    return nuisance, np.column_stack([treated, treated * covariates[:, 0]]), book[:, OUTCOME]


@pytest.mark.parametrize("lean", [1, 0, -1])
@pytest.mark.parametrize(("rule", "guesses"), RIGHT_GUESSES.values(), ids=RIGHT_GUESSES)
def test_bias_follows_the_rate_of_right_guesses(rule, guesses, lean):
    endpoint = PLAIN.but(sd=2)
    design = rs.Fixed(n=1200, allocation=rule)
    estimates = rs.simulate(design, endpoint, 8, truth=0, trials=1000, lean=lean).estimate
    bias = lean * 2 * 0.3 * 2 * math.sqrt(2 / math.pi) * (2 * guesses - 1)
    assert_within_four_se(estimates.mean(), bias, stats.sem(estimates))


@pytest.mark.parametrize(("name", "bias"), [("discretion", 0.4787), ("open blocks of 4", 0.1995)])
def test_the_audit_reports_bias_and_predictability(name, bias):
    rule, guesses = RIGHT_GUESSES[name]
    trial = Trial(PLAIN.but(covariates=1, measured=0.3), rs.Fixed(n=400, allocation=rule))
    found = audit(trial, trial.boundary(trial.region(8.0)), lean=1)
    assert_within_four_se(found.bias, bias, found.bias_se)
    assert found.predictability == pytest.approx(guesses, abs=1e-5 + 4 * found.predictability_se)
    assert_within_four_se(found.worse_treated, 200, found.worse_treated_se + 1e-9)


def test_steering_favours_the_drug_when_lower_is_better():
    design, endpoint = rs.Fixed(n=400, allocation=rs.Discretion()), PLAIN.but(null=5, alternative=4)
    estimates = rs.simulate(design, endpoint, 8, truth=5, trials=1000).estimate
    assert_within_four_se(estimates.mean(), 5 - 0.4787, stats.sem(estimates))


@pytest.mark.parametrize(("effect", "limit"), [(0.25, 1), (0.6, 0)])
def test_a_bias_above_half_the_effect_gets_every_useless_drug_through(effect, limit):
    design = rs.Fixed(n=10_000, allocation=rs.Blocks(size=4, concealed=False))
    trials = rs.simulate(design, PLAIN.but(alternative=effect), 8, truth=0, trials=200)
    assert_share(trials.approved, limit)


@pytest.mark.parametrize("rule", UNSTEERABLE.values(), ids=UNSTEERABLE)
def test_a_rule_that_cannot_be_steered_keeps_the_evidence_honest(rule):
    design = rs.Target(max_n=30, allocation=rule)
    useless, working = (
        rs.simulate(design, RICH.but(hidden=0.7), 4, truth, trials=10_000, seed=seed)
        for seed, truth in enumerate((0, 0.8))
    )
    assert not design.steerable
    assert useless.approved.mean() <= 1 / 4 + 4 * stats.sem(useless.approved)
    # Calibration: a band of evidence is as much likelier for a working drug as its ratio says.
    for low, high in [(-3, -1), (-1, 1), (1, 3)]:
        weighted = np.exp(useless.log_lr) * (low < useless.log_lr) * (useless.log_lr < high)
        seen = (low < working.log_lr) & (working.log_lr < high)
        se = math.hypot(stats.sem(weighted), stats.sem(seen))
        assert_within_four_se(seen.mean(), weighted.mean(), se)


@pytest.mark.parametrize(
    "rule", [*UNSTEERABLE.values(), rs.Discretion()], ids=[*UNSTEERABLE, "own"]
)
def test_the_evidence_is_the_likelihood_ratio_of_the_linear_model(rule):
    log_lr, books = books_of(rule, RICH, n=25, trials=20)
    effect = np.array([0.8, 0.4]) / (1.2 * math.sqrt(1 - 0.36))
    for found, book in zip(log_lr, books, strict=True):
        nuisance, treatment, outcomes = columns(book)
        null, alternative = (
            np.linalg.lstsq(nuisance, y)[1][0] for y in (outcomes, outcomes - treatment @ effect)
        )
        assert found == pytest.approx((null - alternative) / 2, abs=1e-9)


def test_patients_have_the_effect_and_the_variance_that_the_endpoint_states():
    _, (book,) = books_of(rs.Simple(), RICH, n=40_000, trials=1)
    _, treatment, outcomes = columns(book)
    residuals = outcomes - treatment @ np.array([0.8, 0.4]) / 0.96
    assert_within_four_se(residuals.var(), 1, math.sqrt(2 / len(book)))
    assert_within_four_se(np.linalg.lstsq(treatment, residuals)[0], 0, math.sqrt(2 / len(book)))


def test_the_ratio_is_one_while_an_arm_is_empty():
    log_lr, books = books_of(rs.Simple(), PLAIN, n=3, trials=200)
    empty = np.ptp(books[..., TREATED], axis=1) == 0
    assert_share(empty, 1 / 4)
    assert np.array_equal(np.abs(log_lr) < 1e-12, empty)


def test_exact_chances_of_simple_randomisation_are_a_binomial_mixture():
    treated = np.arange(1, 12)
    shift, chances = np.sqrt(treated * (12 - treated) / 12), stats.binom.pmf(treated, 12, 0.5)
    expected = [chances @ stats.norm.sf(math.log(3) / shift + s * shift / 2) for s in (1, -1)]
    result = rs.evaluate(rs.Fixed(n=12, allocation=rs.Simple()), PLAIN.but(alternative=1), 3)
    assert result.trials is None
    assert result.approval == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("design", "covariates"),
    [
        (rs.Fixed(n=9, allocation=rs.Simple()), 3),
        (rs.Fixed(n=15, allocation=rs.BiasedCoin()), 0),
        (rs.Fixed(n=14, allocation=rs.Blocks(size=8)), 1),
        (rs.Target(max_n=24, looks=3, futility=0.5, allocation=rs.Blocks(size=4)), 0),
    ],
)
def test_exact_chances_agree_with_sampled_trials(design, covariates):
    endpoint = PLAIN.but(alternative=-1, covariates=covariates, measured=0.1 * covariates)
    result = rs.evaluate(design, endpoint, 3)
    assert result.trials is None
    for truth, approval in zip(result.truth, result.approval, strict=True):
        assert_share(rs.simulate(design, endpoint, 3, truth, trials=40_000).approved, approval)


def test_every_block_is_balanced_and_every_order_is_as_likely():
    blocks = books_of(rs.Blocks(size=4), PLAIN, n=40, trials=300)[1][..., TREATED].reshape(-1, 4)
    for order in (3, 5, 6, 9, 10, 12):
        assert_share(blocks @ [1, 2, 4, 8] == order, 1 / 6)
    assert set(blocks.sum(axis=1)) == {2}


def test_minimisation_favours_the_arm_with_the_least_imbalance():
    _, (book,) = books_of(rs.Minimisation(p=0.8), RICH, n=200, trials=1)
    halves, signs = book[:, COVARIATES:] > 0, 2 * book[:, TREATED] - 1
    for patient, chance in enumerate(book[:, CHANCE]):
        leads = signs[:patient] @ (halves[:patient] == halves[patient])
        drug, control = (((leads + sign) ** 2).sum() for sign in (1, -1))
        assert chance == pytest.approx(0.5 + 0.3 * np.sign(control - drug))


def test_admissible_gives_only_what_some_expert_recommends():
    priors = [(-0.4, 0.5, 0.0, 0.3), (0.3, 0.2, 0.2, 0.1), (1.0, 1.0, -0.1, 0.5)]
    experts = [rs.Expert(mean=m, sd=s, slope=b, slope_sd=c) for m, s, b, c in priors]
    _, books = books_of(rs.Admissible(experts=experts), RICH, n=60, trials=8)
    unanimous = 0
    for book in books:
        nuisance, treatment, outcomes = columns(book)
        for patient in range(len(book)):
            seen, advice = slice(patient), set()
            # Experts learn nothing until the arms can be compared.
            informative = patient > 3 and np.ptp(book[seen, TREATED]) > 0
            hat = nuisance[seen] @ np.linalg.pinv(nuisance[seen])
            terms = (treatment[seen] - hat @ treatment[seen]) * informative
            for mean, sd, slope, slope_sd in np.array(priors) / 0.96:
                precision = np.diag([sd**-2, slope_sd**-2])
                posterior = np.linalg.solve(
                    precision + terms.T @ terms,
                    precision @ [mean, slope] + terms.T @ outcomes[seen],
                )
                advice.add(posterior @ [1, book[patient, COVARIATES]] > 0)
            assert bool(book[patient, TREATED]) in advice
            unanimous += len(advice) == 1
    assert 50 < unanimous < books[..., 0].size - 50


def test_the_ethical_trial_gives_fewer_patients_their_worse_treatment():
    scenario, worse = rs.read_scenario("ethical-trial"), {}
    for name, design in scenario.designs.items():
        _, books = books_of(design.allocation, scenario.endpoint, design.size, trials=1000)
        helped = 0.5 + 0.3 * books[..., COVARIATES] > 0
        worse[name] = (books[..., TREATED] != helped).sum(axis=1)
    spared = worse["simple"] - worse["admissible"]
    assert spared.mean() > 4 * stats.sem(spared)


def test_every_rule_meets_the_same_patients():
    simple, blocks = (books_of(rule, RICH, 30, 5)[1] for rule in (rs.Simple(), rs.Blocks()))
    alike = simple[..., TREATED] == blocks[..., TREATED]
    assert np.array_equal(simple[..., COVARIATES:], blocks[..., COVARIATES:])
    assert np.array_equal(simple[..., OUTCOME] == blocks[..., OUTCOME], alike)


@pytest.mark.parametrize(
    ("allocation", "endpoint", "message"),
    [
        ({"rule": "discretion", "concealed": True}, {}, "unknown key 'concealed'"),
        ({"rule": "blocks", "size": 3}, {}, "size: should be a multiple of 2"),
        ({"rule": "biased-coin", "p": 0.4}, {}, "p: should be greater than 0.5"),
        ({"rule": "minimization"}, {}, "did you mean 'minimisation'?"),
        ({"rule": "minimisation"}, {}, "minimisation needs an endpoint with covariates"),
        ({"rule": "admissible", "experts": []}, {}, "experts: cannot be empty"),
        ({"rule": "simple"}, {"arms": 1}, "an allocation needs a normal endpoint with arms = 2"),
        ({"rule": "simple"}, {"sd": "unknown"}, "an allocation needs a known sd"),
        ({"rule": "simple"}, {"measured": 0.3}, "measured needs covariates"),
        ({"rule": "simple"}, {"covariates": 1, "measured": 0.5, "hidden": 0.8}, "cannot exceed 1"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(allocation, endpoint, message):
    plain = {"kind": "normal", "null": 0, "alternative": 0.5, "sd": 1, "arms": 2}
    with pytest.raises(rs.InputError, match=re.escape(message)):
        rs.evaluate({"kind": "fixed", "n": 20, "allocation": allocation}, plain | endpoint, 8)
