"""Two arms on counts, against every table written out."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from trials.every_table import evidence, follow
from trials.oracles import assert_share

import regsim as rs
from regsim.trials.evaluation import by_shortcut
from regsim.trials.layout import layout
from regsim.trials.randomness import branches, stream
from regsim.trials.stagewise import StagewiseOrdering
from regsim.trials.trial import Trial

TIE = 1e-9
SPENDING = {"alpha": 0.025, "spending": "obrien-fleming"}


def arms_of(trial):
    return list(zip(*(arm.tolist() for arm in trial.statistic.arms(trial.looks)), strict=True))


def grids(trial):
    """Per look: the log ratio of every table, and its p-values for benefit and for harm."""
    rates = trial.endpoint
    hypotheses = rates.null, rates.alternative, rates.control_rate, rates.test
    return [evidence(*arms, *hypotheses) for arms in arms_of(trial)]


def verdicts(trial, threshold, carried=0.0):
    """Per look, the tables that stop a target design, and those that win."""
    design, stops, wins = trial.design, [], []
    for log_lr, benefit, harm in grids(trial):
        log_lr = log_lr + carried
        if isinstance(threshold, rs.PValue):
            level = threshold.p / threshold.sides * (1 + TIE)
            win = benefit <= level
            stop = win | (harm <= level) if threshold.sides == 2 else win
        else:
            stop = win = log_lr >= math.log(threshold) - TIE
        if design.stop_at:
            stop = log_lr >= math.log(design.stop_at) - TIE
        if design.futility:
            stop = stop | (log_lr <= math.log(design.futility) + TIE)
        stops.append(stop)
        wins.append(win)
    return stops, wins


def by_brute_force(trial, threshold, truth, carried=0.0):
    stops, wins = verdicts(trial, threshold, carried)
    ends = follow(arms_of(trial), (truth, trial.endpoint.control_rate), stops)
    approving = [end[win].sum() for end, win in zip(ends, wins, strict=True)]
    return np.array([end.sum() for end in ends]), np.array(approving)


rates = st.sampled_from([0.03, 0.2, 0.35, 0.5, 0.8])
endpoints = st.builds(
    lambda pair, **others: rs.Rates(null=pair[0], alternative=pair[1], **others),
    st.lists(rates, min_size=2, max_size=2, unique=True),
    control=st.none() | rates,
    test=st.sampled_from(["exact", "score"]),
    allocation_ratio=st.sampled_from([1, 2, 0.3]),
)
designs = st.builds(
    rs.Target,
    max_n=st.integers(12, 24),
    looks=st.sampled_from([None, 1, 2, (5, 6, 12)]),
    stop_at=st.sampled_from([None, 4]),
    futility=st.sampled_from([None, 0.5]),
)
thresholds = st.sampled_from([1, 3, rs.PValue(p=0.05), rs.PValue(p=0.2, sides=2), rs.PValue(p=0.7)])


@settings(max_examples=80, derandomize=True, deadline=None)
@given(designs, endpoints, thresholds)
def test_any_small_trial_agrees_with_brute_force(design, endpoint, threshold):
    result = rs.evaluate(design, endpoint, threshold)
    for row, truth in enumerate(result.truth):
        stopping, approving = by_brute_force(result.trial, threshold, truth)
        assert result.stopping[row] == pytest.approx(stopping, abs=1e-11)
        assert result.approving[row] == pytest.approx(approving, abs=1e-11)


@pytest.mark.parametrize("threshold", [10, rs.PValue(p=0.02, sides=2)])
def test_large_groups_agree_with_brute_force(threshold):
    """Here the grid leaves out the unlikely counts, and moves from look to look."""
    design = rs.Target(max_n=900, looks=[250, 251, 255, 600], futility=0.1)
    endpoint = rs.Rates(null=0.5, alternative=0.4, control=0.45, allocation_ratio=1.5)
    result = rs.evaluate(design, endpoint, threshold, 0.43)
    stopping, approving = by_brute_force(result.trial, threshold, 0.43)
    assert result.stopping[0] == pytest.approx(stopping, abs=1e-11)
    assert result.approving[0] == pytest.approx(approving, abs=1e-11)


P = {"p": 0.025}
# From an independent enumeration of both arms' counts.
REFERENCES = [
    (800, 1, 0.05, 0.015, {}, P, [0.017094960447, 0.774163969747]),
    (800, 1, 0.05, 0.015, {"test": "score"}, P, [0.024106061453, 0.82345575003]),
    (1200, 1, 0.04, 0.01, {}, 20, [0.001947807777, 0.825602587208]),
    (600, 3, 0.3, 0.42, {}, SPENDING, [0.020149970071, 0.843208383986]),
    (400, 1, 0.7, 0.8, {"control": 0.8}, P, [0.019124998036, 0.52957720865]),
    (600, 2, 0.3, 0.2, {"allocation_ratio": 2}, {"p": 0.0147}, [0.01934303057, 0.684034732626]),
]


@pytest.mark.parametrize("reference", REFERENCES)
def test_reference_values(reference):
    n, looks, null, alternative, others, threshold, approval = reference
    design = rs.Target(max_n=n, looks=looks)
    result = rs.evaluate(design, rs.Rates(null=null, alternative=alternative, **others), threshold)
    assert result.approval == pytest.approx(approval, abs=1e-9)
    assert not result.caveats


def test_a_p_value_that_ties_with_its_level_wins():
    """Three of three against none of three has p = 1/20, and no other table comes close."""
    result = rs.evaluate(rs.Fixed(n=6), rs.Rates(null=0.5, alternative=0.9), {"p": 0.05})
    assert result.approval == pytest.approx([0.5**6, 0.9**3 * 0.5**3])


def test_a_vaccine_trial_is_exact_and_a_huge_trial_says_that_it_is_not():
    endpoint = rs.Rates(null=0.002, alternative=0.001)
    result = rs.evaluate(rs.Fixed(n=40_000), endpoint, {"p": 0.025}, 0.001)
    x, y = np.indices((80, 120))
    wins = stats.hypergeom.cdf(x, 40_000, 20_000, x + y) <= 0.025
    chances = stats.binom.pmf(x, 20_000, 0.001) * stats.binom.pmf(y, 20_000, 0.002)
    assert result.approval[0] == pytest.approx(chances[wins].sum(), abs=1e-10)

    common = rs.Rates(null=0.4, alternative=0.39, control=0.395, allocation_ratio=2)
    exact, approximate = (
        rs.evaluate(rs.Fixed(n=n), common, {"p": 0.025}) for n in (75_900, 76_000)
    )
    assert not exact.caveats
    assert "normal approximation" in approximate.caveats[0]
    assert approximate.approval == pytest.approx(exact.approval, abs=0.004)
    assert not rs.evaluate(rs.Target(max_n=76_000, looks=[50]), common, 8, []).caveats


def test_too_much_work_is_refused():
    with pytest.raises(rs.InputError, match="looks: this trial has too many likely tables"):
        rs.evaluate(rs.Target(max_n=100_000), rs.Rates(null=0.5, alternative=0.51), 8)


def test_any_arm_sizes_give_the_tests_of_those_arms():
    def statistic(**endpoint):
        return rs.Rates(**endpoint).with_arms(lambda n: (n - 200, 0 * n + 200), 201)

    fisher, n = statistic(null=0.1, alternative=0.05), np.array([495])
    table = fisher.table(np.array([27.0]), np.array([32.0]), n)
    expected = stats.fisher_exact([[27, 268], [32, 168]], "less").pvalue
    assert fisher.nominal_p(table, n) == pytest.approx(expected, rel=1e-10)
    assert fisher.estimate(table, n) == pytest.approx(27 / 295)

    # Farrington and Manning's test of 162 against 160, from an independent calculation.
    score, n = statistic(null=0.7, alternative=0.8, control=0.8, test="score"), np.array([400])
    table = score.table(np.array([162.0]), np.array([160.0]), n)
    assert score.nominal_p(table, n) == pytest.approx(0.00302180249, rel=1e-7)


ENDPOINT = rs.Rates(null=0.5, alternative=0.2)
MIXED = Trial(ENDPOINT, rs.Target(max_n=45, looks=3, futility=0.4))


@pytest.mark.parametrize("carried", [-0.9, 1.3])
def test_a_head_start_multiplies_the_ratio(carried):
    statistic, region, trials = MIXED.statistic, MIXED.region(6.0), 4000
    boundary, head_starts = MIXED.boundary(region), statistic.head_start(np.full(trials, carried))
    stopping, approving = by_brute_force(MIXED, 6, 0.3, carried)
    exact = statistic.crossings(boundary.after(head_starts[0]), 0.3)
    assert exact.approving == pytest.approx(approving, abs=1e-12)

    keys = branches(stream(1), np.arange(trials))
    stops = statistic.sample(boundary, MIXED.looks, keys, np.full(trials, 0.3), head_starts)
    approved = MIXED.approves(region, stops.look, stops.statistic + head_starts)
    log_lr = statistic.log_lr(stops.statistic, MIXED.looks[stops.look])
    assert np.array_equal(approved, log_lr + carried >= math.log(6))
    assert_share(approved, approving.sum())
    assert_share(stops.look == 0, stopping[0])


def test_designs_meet_the_same_patients():
    fixed = rs.simulate(rs.Fixed(n=45), ENDPOINT, 6, trials=300)
    target = rs.simulate(rs.Target(max_n=45), ENDPOINT, 60, trials=300)
    finished = target.n == 45
    assert finished.any()
    assert np.array_equal(fixed.log_lr[finished], target.log_lr[finished])


def test_stagewise_p_values_are_uniform_and_follow_the_test():
    threshold, statistic = rs.PValue(p=0.02), MIXED.statistic
    boundary = MIXED.boundary(MIXED.region(threshold))
    ends = statistic.endings(boundary, 0.5)
    p = StagewiseOrdering(MIXED, boundary).p_values(ends.look, ends.statistic)
    assert (p[:, None] >= p * (1 - TIE)) @ ends.chance == pytest.approx(p, abs=1e-8)

    # At the second look, 3 of 15 against 11 of 15 stops with approval, and 8 against 8 gives up.
    stops, wins = verdicts(MIXED, threshold)
    first, second, _ = follow(arms_of(MIXED), (0.5, 0.5), stops)
    nominal, n = grids(MIXED)[1][1], np.array([30, 30])
    tables = statistic.table(np.array([3.0, 8.0]), np.array([11.0, 8.0]), n)
    won, gave_up = StagewiseOrdering(MIXED, boundary).p_values(np.array([1, 1]), tables)
    assert won == pytest.approx(
        first[wins[0]].sum() + second[nominal <= nominal[3, 11] * (1 + TIE)].sum()
    )
    worse = second[~wins[1] & (nominal > nominal[8, 8] * (1 + TIE))]
    assert gave_up == pytest.approx(1 - first[~wins[0]].sum() - worse.sum())


def test_the_chances_from_each_interim_table_average_to_the_whole():
    statistic, boundary = MIXED.statistic, MIXED.boundary(MIXED.region(6.0))
    x, y = (grid.ravel() for grid in np.indices((9, 8)))
    tables = statistic.table(1.0 * x, 1.0 * y, np.full(len(x), 15))
    chances = stats.binom.pmf(x, 8, 0.3) * stats.binom.pmf(y, 7, 0.5)
    chances *= boundary.goes_on(np.zeros(len(x), int), tables)
    later = [statistic.crossings_from(boundary, 0.3, table, 15).approving for table in tables]
    assert (chances @ later)[1:] == pytest.approx(by_brute_force(MIXED, 6, 0.3)[1][1:])


def test_a_protocol_quotes_the_nominal_levels_and_a_typical_table():
    trial = Trial(ENDPOINT, rs.Target(max_n=120, looks=3, futility=0.4))
    region = trial.region(rs.Spending(**SPENDING, sides=2))
    rows = layout(trial, region, trial.boundary(region))
    normal = rs.Normal(null=0, alternative=1, sd=1)
    z = rs.evaluate(trial.design, normal, SPENDING | {"sides": 2}).critical
    assert rows.critical == pytest.approx(z)
    assert rows.critical_other_side == pytest.approx(-z)
    log_lr, p, _ = grids(trial)[-1]
    most = np.flatnonzero(p[:, 30] <= rows.p[-1]).max()
    assert rows.effect[-1] == pytest.approx(most / 60)
    assert rows.likelihood_ratio[-1] == pytest.approx(math.exp(log_lr[most, 30]))
    assert rows.continues[1, :2] == pytest.approx(z[:2])


def test_a_result_can_be_sent_to_another_process():
    result = rs.evaluate(MIXED.design, ENDPOINT, {"p": 0.01})
    assert np.array_equal(pickle.loads(pickle.dumps(result)).critical, result.critical)


@pytest.mark.parametrize("threshold", [6, {"p": 0.1, "sides": 2}, SPENDING | {"alpha": 0.1}])
@pytest.mark.parametrize("others", [{}, {"test": "score", "control": 0.4}])
def test_assess_approves_the_tables_that_the_design_does(threshold, others):
    endpoint = rs.Rates(null=0.5, alternative=0.15, allocation_ratio=2, **others)
    design = rs.Target(max_n=18, looks=2)
    result = rs.evaluate(design, endpoint, threshold)
    x, y = (grid.ravel() for grid in np.indices((13, 7)))
    tables = result.trial.statistic.table(1.0 * x, 1.0 * y, np.full(len(x), 18))
    planned = result.trial.approves(result.region, np.ones(len(x), int), tables)
    data = ({"n": [12, 6], "successes": events} for events in np.transpose([x, y]).tolist())
    judged = [rs.assess(each, endpoint, design=design, threshold=threshold) for each in data]
    assert planned.any()
    assert [each.approved for each in judged] == planned.tolist()


def test_a_large_trial_shared_between_cores_has_the_same_totals():
    endpoint, design = rs.Rates(null=0.3, alternative=0.35), rs.Target(max_n=3000, looks=3)
    trial, truths = Trial(endpoint, design), [0.3, 0.35, 0.28]
    boundaries = [trial.boundary(trial.region(ratio)) for ratio in (8.0, 40.0)]
    approval, size, _ = by_shortcut(trial, truths, boundaries, wins=2)
    for row, ratio in enumerate((8.0, 40.0)):
        alone = rs.evaluate(design, endpoint, {"ratio": ratio, "trials": 2}, truths)
        assert approval[row] == pytest.approx(alone.approval, rel=1e-12)
        assert size[row] == pytest.approx(alone.expected_n, rel=1e-12)
