"""Every endpoint × design × threshold: sampled trials agree with `evaluate`, or both refuse."""

import math

import numpy as np
import pytest
from trials.oracles import assert_share, assert_within_four_se, patient_level_t

import regsim as rs
from regsim.trials.boundary import APPROVE, CONTINUE
from regsim.trials.endpoints import Endpoint
from regsim.trials.priors import Prior
from regsim.trials.trial import Trial

TRIALS = 2000
ENDPOINTS = {
    "binary": rs.Binary(null="3/7", alternative="5/7"),
    "binary, falling": rs.Binary(null=0.5, alternative=0.25),
    "binary, beta prior": rs.Binary(null=0.4, alternative=rs.BetaPrior(a=2, b=2)),
    "binary, better half": rs.Binary(
        null=0.4, alternative=rs.BetaPrior(a=2, b=2, positive=True), better="lower"
    ),
    "binary, either side": rs.Binary(null=0.4, alternative=rs.BetaPrior(a=1, b=2), better="either"),
    "normal": rs.Normal(null=10, alternative=9, sd=2),
    "normal, two arms": rs.Normal(null=0, alternative=1, sd=1, arms=2),
    "normal, normal prior": rs.Normal(null=1, alternative=rs.NormalPrior(mean=0.5, sd=1), sd=2),
    "normal, Cauchy prior": rs.Normal(
        null=1, alternative=rs.CauchyPrior(scale=1, positive=True), sd=2
    ),
    "t": rs.Normal(null=0, alternative=-0.5, sd="unknown"),
    "t, normal prior": rs.Normal(null=0, alternative=rs.NormalPrior(mean=0.3, sd=1), sd="unknown"),
    "t, JZS": rs.Normal(null=0, alternative=rs.CauchyPrior(scale=0.707), sd="unknown", arms=2),
    "rates": rs.Rates(null=0.6, alternative=0.25),
    "survival": rs.Survival(alternative=0.4),
}
DESIGNS = {
    "fixed": rs.Fixed(n=25),
    "target": rs.Target(max_n=16),
    "groups": rs.Target(max_n=40, looks=[4, 11, 25], min_n=5, futility=0.4),
    "own stop": rs.Target(max_n=30, looks=3, stop_at=3),
    "inverse": rs.Inverse(max_n=30, failures=8),
    "free": rs.Free(max_n=20),
}
THRESHOLDS = {
    "ratio": 5,
    "infinite": math.inf,
    "p": rs.PValue(p=0.1, sides=2),
    "z": rs.ZValue(z=1.5),
    "shape": rs.Shape(alpha=0.1, shape="obrien-fleming"),
    "spending": rs.Spending(alpha=0.1, sides=2, spending="pocock"),
}


def refusal(endpoint, design, threshold):
    """The words in which a combination that makes no sense must be refused."""
    if design.kind == "inverse" and endpoint.kind != "binary":
        return f"the inverse design needs a binary endpoint, not {endpoint.kind}"
    if design.kind == "free" and endpoint.kind == "rates":
        return "the free design needs a binary, normal or survival endpoint, not rates"
    if design.kind == "free" and is_t(endpoint):
        return "the free design needs a known sd"
    if design.kind == "inverse" and isinstance(threshold, rs.Shape | rs.Spending):
        return f"{threshold} spreads its error over planned looks, and the inverse design"
    return None


def test_the_contract_covers_every_built_in_kind():
    alternatives = [endpoint.alternative for endpoint in ENDPOINTS.values()]
    covered = {type(model) for model in (*ENDPOINTS.values(), *DESIGNS.values(), *alternatives)}
    kinds = [kind for base in (Endpoint, rs.Design, Prior) for kind in base.kinds.values()]
    covered.add(rs.LognormalPrior)  # it is never an alternative; test_mixtures has it
    assert {kind for kind in kinds if kind.__module__.startswith("regsim.")} <= covered


@pytest.mark.parametrize("threshold", THRESHOLDS.values(), ids=THRESHOLDS)
@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("endpoint", ENDPOINTS.values(), ids=ENDPOINTS)
def test_sampled_trials_agree_with_evaluate(endpoint, design, threshold):
    if words := refusal(endpoint, design, threshold):
        for function in (rs.evaluate, rs.simulate):
            with pytest.raises(rs.InputError, match=words):
                function(design, endpoint, threshold)
        return

    result = rs.evaluate(design, endpoint, threshold, trials=TRIALS, seed=2)
    for row, truth in enumerate(result.truth):
        trials = rs.simulate(design, endpoint, threshold, truth, TRIALS, seed=1)
        variance = result.stopping[row] @ (result.looks - result.expected_n[row]) ** 2
        size_se = math.hypot(math.sqrt(variance / TRIALS), result.expected_n_se[row], 1e-9)
        assert_within_four_se(trials.n.mean(), result.expected_n[row], size_se)
        if result.trials is None:
            assert_share(trials.approved, result.approval[row])
        else:  # `evaluate` has used the same sampler, so only other patients can check it
            approved, n = t_trials_of_single_patients(design, endpoint, threshold, truth)
            se = math.sqrt(2) * result.approval_se[row]
            assert_within_four_se(approved.mean(), result.approval[row], se)
            assert_within_four_se(n.mean(), result.expected_n[row], size_se)
        if isinstance(threshold, int | float):
            reached = trials.log_lr >= math.log(threshold)
            if endpoint.sides() == 2 and endpoint.better != "either":
                reached &= trials.estimate > endpoint.null
            assert np.array_equal(trials.approved, reached)


def is_t(endpoint):
    return getattr(endpoint, "sd", None) == "unknown"


def t_trials_of_single_patients(design, endpoint, threshold, truth):
    """Approvals and sizes from NumPy's outcomes, under the trial's own cuts."""
    rng, effects = np.random.default_rng(3), truth
    if isinstance(truth, rs.NormalPrior):
        effects = rng.normal(truth.mean, truth.sd, (TRIALS, 1))
    elif isinstance(truth, rs.CauchyPrior):
        effects = truth.scale * rng.standard_cauchy((TRIALS, 1))
    trial = Trial(endpoint, design)
    t = endpoint.direction * patient_level_t(rng, TRIALS, trial.looks, effects, endpoint.arms)
    _, cuts, labels = trial.boundary(trial.region(threshold))
    looks = np.arange(len(cuts))
    label = labels[looks, (t[:, :, None] >= cuts).sum(axis=2)]
    stop = (label != CONTINUE).argmax(axis=1)
    return label[np.arange(TRIALS), stop] == APPROVE, trial.looks[stop]
