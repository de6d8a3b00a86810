"""The same data under different designs."""

import math
from fractions import Fraction
from itertools import product

import pandas as pd
import pytest
from scipy import stats

import regsim as rs
from regsim.views.assessments import assessment_view

COIN = rs.Binary(null=0.5, alternative=0.7)
SPENDING = rs.Spending(alpha=0.025, spending="obrien-fleming")
POCOCK = rs.Shape(alpha=0.05, sides=2, shape="pocock")
MIXED = rs.read_scenario("mixed", {"regulators.0.policy": {"fixed": 8, "target": 80}})


@pytest.mark.parametrize(
    ("n", "mean", "looks", "threshold", "p"),
    [
        # rpact 4.4.0, getFinalPValue
        (70, 0.34661629670697414, [35, 70, 100], SPENDING, 0.00195592567260028),
        (75, 0.3117691453623979, 4, POCOCK, 0.0343657827709487),
    ],
)
def test_stagewise_p_values(n, mean, looks, threshold, p):
    endpoint, design = rs.Normal(null=0, alternative=0.1, sd=1), rs.Target(max_n=100, looks=looks)
    found = rs.assess({"n": n, "mean": mean}, endpoint, design, threshold)
    assert found.p_design == pytest.approx(p, abs=1e-7)
    assert found.approved


@pytest.mark.parametrize(
    ("successes", "n", "design", "p"),
    [
        (12, 18, rs.Fixed(n=18), stats.binom.sf(11, 18, 0.5)),
        (12, 18, rs.Inverse(successes=12, max_n=500), stats.nbinom.cdf(6, 12, 0.5)),
        (9, 12, rs.Inverse(failures=3, max_n=500), stats.nbinom.sf(8, 3, 0.5)),
    ],
)
def test_the_design_changes_the_p_value_and_not_the_ratio(successes, n, design, p):
    found = rs.assess({"n": n, "successes": successes}, COIN, design)
    assert found.p_design == pytest.approx(p, rel=1e-9)
    assert found.p_nominal == pytest.approx(stats.binom.sf(successes - 1, n, 0.5), rel=1e-9)
    assert found.log_lr == pytest.approx(math.log(1.4**successes * 0.6 ** (n - successes)))


def test_a_target_design_against_every_sequence_of_outcomes():
    size, endpoint = 9, rs.Binary(null="3/7", alternative="6/7")

    def ratio(n, successes):
        return Fraction(2) ** successes / 4 ** (n - successes)

    stops = {}
    for outcomes in product((0, 1), repeat=size):
        n = next((n for n in range(1, size) if ratio(n, sum(outcomes[:n])) >= 8), size)
        chance = math.prod(3 / 7 if outcome else 4 / 7 for outcome in outcomes)
        stops[n, sum(outcomes[:n])] = stops.get((n, sum(outcomes[:n])), 0) + chance
    for n in range(1, size + 2):
        for successes in range(n + 1):
            found = rs.assess({"n": n, "successes": successes}, endpoint, rs.Target(max_n=size), 8)
            assert found.approved == (ratio(n, successes) >= 8)  # ties included
            if (n, successes) in stops:
                p = sum(c for (m, k), c in stops.items() if (m, -k) <= (n, -successes))
                assert (found.p_design, found.judgements[0].note) == (pytest.approx(p), None)
            else:
                assert found.p_design is None
                assert "stopped" in found.judgements[0].note


def test_mammona_and_charis():
    found = rs.assess({"n": 60, "successes": 38}, scenario=MIXED)
    fixed, target = found.judgements
    assert round(math.exp(found.log_lr), 3) == 8.356
    assert (fixed.design, fixed.approved, fixed.note) == ("fixed", True, None)
    assert (target.design, target.approved, target.p_design) == ("target", False, None)
    assert "would not have stopped" in target.note
    assert fixed.convinced == {"bayesian": True, "frequentist": True, "bettor": False}
    assert target.convinced == {"bayesian": True, "frequentist": None, "bettor": False}
    (verdicts,) = (part for part in assessment_view(found) if part.title == "The verdicts")
    shown = [(row["ratio"], row["verdict"]) for row in verdicts.rows]
    assert shown == [("8.356", "approved"), ("8.356", "not approved")]


def test_each_regulator_applies_its_own_policy():
    found = rs.assess({"n": 60, "successes": 38}, scenario="shopping", design="target")
    verdicts = [(each.regulator, each.threshold, each.approved) for each in found.judgements]
    assert verdicts == [("Strict", math.inf, False), ("Lenient", 8, True)]


def test_rows_are_in_order_only_when_declared():
    outcomes = [1] * 8 + [0] * 22 + [1] * 30  # 1.3 to the 8th is the first power above 8
    rows = pd.DataFrame({"outcome": outcomes})
    unordered = rs.assess(rows, scenario="mixed")
    assert unordered.path is None
    assert [each.stops_at for each in unordered.judgements] == [None, None]
    found = rs.assess(rows, scenario="mixed", in_order=True)
    fixed, target = found.judgements
    assert (fixed.stops_at, target.stops_at, target.p_design) == (60, 8, None)
    assert "stopped at patient 8" in target.note
    steps = rows.outcome.map({1: math.log(1.3), 0: math.log(0.7)})
    assert found.path.log_lr == pytest.approx(steps.cumsum().to_numpy())
    (path,) = (part for part in assessment_view(found) if "accrued" in part.title)
    assert path.rows[-1] == {"patients": "60", "ratio": "8.356", "log_lr": "2.1230"}


@pytest.mark.parametrize(
    "endpoint",
    [
        rs.Rates(null=0.5, alternative=0.7),
        rs.Normal(null=0, alternative=0.5, sd=1, arms=2),
        rs.Normal(null=0, alternative=0.5, sd="unknown", arms=2),
    ],
)
def test_a_two_arm_path_is_the_assessment_of_the_patients_so_far(endpoint):
    arms = [{"t": "treated", "c": "control"}[each] for each in "tttccttcccct"]
    rows = pd.DataFrame({"arm": arms, "outcome": [1, 0, 1, 0, 0, 1, 1, 1, 0, 0, 1, 1]})
    path = rs.assess(rows, endpoint, in_order=True).path
    assert path.log_lr[:3].tolist() == [0, 0, 0]  # with no control there is no evidence
    so_far = [rs.assess(rows[:n], endpoint).log_lr for n in range(4, 13)]
    assert path.log_lr[3:] == pytest.approx(so_far)


def test_a_simulated_p_design_carries_its_error():
    endpoint = rs.Normal(null=0, alternative=0.5, sd="unknown")
    found = rs.assess(
        {"n": 10, "mean": 0.8, "sd": 1}, endpoint, rs.Target(max_n=20, looks=2), {"p": 0.05}
    )
    (each,) = found.judgements
    # Nothing outranks a stop at the first look but a larger t there.
    assert abs(each.p_design - stats.t.sf(0.8 * 10**0.5, 9)) < 4 * each.p_design_se < 0.002


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        ({"n": 5}, {"endpoint": COIN}, "give n with successes"),
        ({"n": [5, 5], "successes": 2}, {"endpoint": COIN}, "one value each for every arm"),
        ({"n": [5, 5], "successes": [2, 2]}, {"endpoint": COIN}, "they have two arms"),
        ({"n": 5, "sucesses": 2}, {"endpoint": COIN}, "did you mean 'successes'"),
        ({"n": 5, "mean": 2}, {"endpoint": COIN}, "means do not fit a binary endpoint"),
        ({"n": 5, "mean": math.nan, "sd": 1}, {}, "data.mean"),
        ({"n": 5, "mean": 2}, {}, "needs the sample's own sd"),
        ({"n": 1, "mean": 2, "sd": 1}, {}, "t needs"),
        ({"n": 10**9, "successes": 2}, {"endpoint": COIN}, "data.n"),
        ({"n": 5, "successes": 2}, {"endpoint": COIN, "threshold": -1}, "threshold: "),
        ({"n": 5, "successes": 2}, {"endpoint": COIN, "in_order": True}, "a summary has no rows"),
        ({"n": 5, "successes": 2}, {"scenario": "mixed", "design": "fxed"}, "did you mean 'fixed'"),
        ([1, 0, 1], {"endpoint": COIN}, "should be a summary, a DataFrame or a file"),
    ],
)
def test_bad_input_is_refused(data, arguments, message):
    with pytest.raises(rs.InputError, match=message):
        rs.assess(data, **arguments)


@pytest.mark.parametrize("in_order", [True, False])
def test_a_spending_rule_comes_with_its_log_ratio_at_each_look(in_order):
    endpoint, design = rs.Normal(null=0, alternative=0.3, sd=1), rs.Target(max_n=100, looks=4)
    rows = pd.DataFrame({"outcome": [0.5, -0.3] * 50})
    (judged,) = rs.assess(rows, endpoint, design, SPENDING, in_order=in_order).judgements
    n, z = judged.boundary.n, rs.evaluate(design, endpoint, SPENDING).critical
    assert judged.boundary.log_lr == pytest.approx(0.3 * z * n**0.5 - 0.045 * n)


@pytest.mark.parametrize(
    ("endpoint", "data"),
    [
        (COIN, lambda n, k: {"n": n, "successes": k}),
        (rs.Binary(null=0.5, alternative=0.3), lambda n, k: {"n": n, "successes": n - k}),
    ],
)
@pytest.mark.parametrize(
    ("threshold", "wins"),
    [
        ({"ratio": [30, 4]}, lambda n, k: 1.4**k * 0.6 ** (n - k) >= {10: 30, 20: 4}[n]),
        ({"p": [math.inf, 0.03]}, lambda n, k: n == 20 and stats.binom.sf(k - 1, n, 0.5) <= 0.03),
        ({"z": [2.5, 1.7]}, lambda n, k: (2 * k - n) / n**0.5 >= {10: 2.5, 20: 1.7}[n]),
        ({"posterior": 0.9}, lambda n, k: 1.4**k * 0.6 ** (n - k) >= 9),
    ],
)
def test_thresholds_of_each_kind(endpoint, data, threshold, wins):
    design = rs.Target(max_n=20, looks=2)
    for n in (10, 20):
        for k in range(n // 2, n + 1):
            assert rs.assess(data(n, k), endpoint, design, threshold).approved == wins(n, k)


def test_a_threshold_by_look_says_nothing_of_other_sizes():
    def approved(n, successes, threshold, **more):
        data = {"n": n, "successes": successes}
        return rs.assess(data, COIN, rs.Target(max_n=20, looks=2), threshold, **more).approved

    counts, z = {"successes": [9, 15]}, {"z": [2.5, 1.7]}
    assert (approved(10, 9, counts), approved(20, 14, counts)) == (True, False)
    assert approved(40, 15, counts) is approved(16, 12, z) is None
    assert approved(16, 12, z, final=True) is approved(25, 17, z) is True  # z is 2, then 1.8


def test_a_threshold_of_ones_own(monkeypatch):
    monkeypatch.setattr(rs.Threshold, "kinds", dict(rs.Threshold.kinds))

    class Majority(rs.Threshold):
        def region(self, trial):
            return rs.Region.above(0.75 * trial.looks)

    verdicts = [rs.assess({"n": 20, "successes": k}, COIN, None, Majority()) for k in (14, 15)]
    assert [found.approved for found in verdicts] == [False, True]


@pytest.mark.parametrize(
    ("successes", "approved", "note"),
    [
        ([16], False, "1 of the 2 winning trials"),
        ([16, 15], True, None),
        ([20, 14], False, "trial 2 did not"),  # although the pooled p is tiny
        ([16, 16, 8], False, "trial 3 did not"),
    ],
)
def test_a_demand_for_two_trials(successes, approved, note):
    twice = {"p": 0.025, "trials": 2}
    found = rs.assess(pd.DataFrame({"successes": successes, "n": 20}), COIN, None, twice)
    assert found.approved is approved
    assert note in found.judgements[0].note if note else not found.judgements[0].note
    assert rs.assess({"n": 20, "successes": successes[0]}, COIN, None, twice).approved is False


def test_a_series_has_no_verdict_on_p():
    found = rs.assess(pd.DataFrame({"successes": [16, 16], "n": 20}), COIN, None, {"p": 0.025})
    assert found.approved is None
    assert "p ≤ 0.025 judges one planned trial" in found.judgements[0].note


def test_a_list_of_sizes_is_judged_at_each_that_could_be_meant():
    endpoint, data = rs.Normal(null=0, alternative=0.3, sd=1), {"n": 100, "mean": 0.21}
    (fixed,) = rs.assess(data, endpoint, rs.Fixed(n=[50, 100, 150]), {"z": [3, 2, 3]}).judgements
    assert (fixed.rule.size, fixed.approved) == (100, True)
    found = rs.assess(data, endpoint, rs.Target(max_n=[50, 100, 150], looks=3), SPENDING)
    # Look 2 of 2 needs 1.969, and look 2 of 3 needs 2.511.
    assert [(each.rule.size, each.approved) for each in found.judgements] == [
        (100, True),
        (150, False),
    ]
    assert found.approved is None
    (alike,) = rs.assess(data, endpoint, rs.Target(max_n=[100, 150], looks=3), {"z": 2}).judgements
    assert alike.approved


def test_a_design_that_can_be_steered_implies_no_p_value():
    endpoint = rs.Normal(null=0, alternative=0.5, sd=1, arms=2)
    design = rs.Fixed(n=100, allocation=rs.Discretion())
    found = rs.assess({"n": [50, 50], "mean": [1, 0]}, endpoint, design)
    assert found.p_design is found.judgements[0].convinced["frequentist"] is None
    assert "steer" in found.judgements[0].note
