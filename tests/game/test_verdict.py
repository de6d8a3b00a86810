"""The sentences that close a solution are true of its numbers."""

import math
import re

import pytest
from game.brute_force import BruteForce, fraction
from game.examples import mixed, quick, small_scenarios, solved
from hypothesis import given

import regsim as rs
from regsim.views.solutions import solution_view
from regsim.views.verdicts import headline


def number_before(words, sentence):
    return float(re.search(rf"([-\d.e]+)(?: ± [\d.]+)? {words}", sentence)[1])


def sentence(solution, opening):
    (found,) = (each for each in solution.verdict.sentences if each.startswith(opening))
    return found


@pytest.mark.parametrize("name", ["mixed", "ban-loses", "wrong-control", "discretion", "tetenov"])
def test_the_sentences_quote_the_utilities(name):
    solution = solved(name)
    utility = {name: each.utility for name, each in solution.policies.items()}
    said = number_before("per drug", sentence(solution, "The best policy"))
    assert said == pytest.approx(max(u for p, u in utility.items() if p != "informed"), rel=0.006)
    if name != "tetenov":
        on_ban = sentence(solution, "Banning")
        said = number_before("(?:more|less) per drug", on_ban) * (1 if " pays" in on_ban else -1)
        assert said == pytest.approx(utility["ban"] - utility["naive"], rel=0.006)


@quick
@given(small_scenarios([("fixed", "target"), ("inverse", "target"), ("target",)]))
def test_the_mechanism_is_what_brute_force_sees_sponsors_do(scenario):
    solution, brute = rs.solve(scenario), BruteForce(scenario)
    naive, optimal = solution.policies["naive"], solution.policies["optimal"]
    stays = solution.verdict.changes["optimal"].stays
    for name, ratio in optimal.thresholds.items():
        before, after = (
            brute.plan(name, each, None)[1]
            for each in (brute.pw, brute.pw if ratio == solution.pw else fraction(ratio))
        )
        kept = any(
            min(shares.get(name, 0), optimal.responses[group].get(name, 0)) > 0.001
            for group, shares in naive.responses.items()
        )
        claimed = [stay.samples_on for stay in stays if stay.design == name]
        harder, longer = after[0] < before[0] - 1e-12, after[1] > before[1] + 1e-12
        assert claimed == ([longer] if harder and kept else [])


def test_nobody_is_said_to_sample_on_where_no_decision_changes():
    scenario = {
        "endpoint": {"kind": "binary", "null": 0.9, "alternative": 0.3},
        "stakes": {"prior_effective": 0.05, "loss_ratio": 0.3},
        "sponsors": [
            {"kind": "selfish", "count": 300},
            {"kind": "humanitarian", "count": 1000, "pilot": 4},
        ],
        "designs": {
            "target": {"max_n": 8, "looks": 2, "futility": 0.5, "min_n": 3},
            "inverse": {"max_n": 12, "failures": 1},
        },
    }
    solution = rs.solve(scenario)
    endpoint, target = scenario["endpoint"], scenario["designs"]["target"] | {"kind": "target"}
    naive, optimal = (
        rs.evaluate(target, endpoint, solution.policies[name].thresholds["target"]).expected_n
        for name in ("naive", "optimal")
    )
    assert naive.tolist() == optimal.tolist()
    assert "sample on" not in " ".join(solution.verdict.sentences)


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"sponsors.0.trial_cost": 2, "sponsors.1.trial_cost": 2}, "worth its cost"),
        ({"designs.fixed.n": 3, "designs.target.max_n": 4}, "no design can reach"),
    ],
)
def test_where_nobody_runs_a_trial_the_verdict_says_so_and_why(changes, why):
    solution = rs.solve(mixed(changes))
    assert why in sentence(solution, "Under the naive policy nobody runs a trial")
    assert "already optimal" not in " ".join(solution.verdict.sentences)


@pytest.mark.parametrize(
    ("name", "ban", "penalty", "mechanism"),
    [
        ("mixed", "pays", "pays", "stronger evidence"),
        ("paper", "pays", "no difference", "stronger evidence"),
        ("ban-wins", "pays", "pays", "deterrence"),
        ("ban-loses", "loses", "no difference", "stronger evidence"),
        ("ethical-trial", "no difference", "no difference", "none"),
    ],
)
def test_each_scenario_shows_what_it_is_bundled_for(name, ban, penalty, mechanism):
    verdict = solved(name).verdict
    assert (verdict.ban.answer, verdict.penalty.answer) == (ban, penalty)
    assert verdict.mechanism == mechanism


def test_the_headline_gives_both_answers():
    assert headline(solved("mixed").verdict) == (
        "A ban earns 0.0342 more per drug than the naive policy, and the best penalty beats the "
        "best uniform threshold by 0.0139, by getting stronger evidence from the same designs."
    )


def test_a_policy_that_wins_by_breaking_the_limit_is_said_to():
    changes = {"stakes.max_alpha": 0.005, "regulators.0.policy": {"fixed": 8, "target": 83.6}}
    text = " ".join(rs.solve(mixed(changes)).verdict.sentences)
    assert "more per drug than the optimal one, but only by breaking the limit" in text


def test_selfish_sponsors_take_discretion_until_it_is_banned():
    solution = solved("discretion")
    choices = {name: each.responses["selfish"] for name, each in solution.policies.items()}
    assert choices["naive"] == choices["optimal"] == {"discretion": 1}
    assert choices["ban"] == {"randomised": 1}
    assert solution.policies["optimal"].thresholds["discretion"] > 1000
    assert "rests on knowing the bias exactly" in solution.verdict.sentences[-1]


def test_the_ban_falls_on_the_rules_that_can_be_steered():
    thresholds = solved("allocation-rules").policies["ban"].thresholds
    banned = {name for name, ratio in thresholds.items() if ratio == math.inf}
    assert banned == {"open-blocks", "open-coin", "discretion"}


@pytest.mark.parametrize(
    ("name", "set_aside"),
    [
        ("credibility", ["may break its word", "learn from experience"]),
        ("learning", ["revises its announcement"]),
        ("shopping", ["other regulators"]),
        ("file-drawer", ["repeated attempts"]),
        ("pilots", []),
        ("free-stopping", []),
    ],
)
def test_a_solution_says_what_it_sets_aside(name, set_aside):
    for words, sentence in zip(set_aside, solved(name).set_aside, strict=True):
        assert words in sentence


@pytest.mark.parametrize(("name", "warned"), [("mixed", False), ("phase-three", True)])
def test_the_papers_condition_says_when_it_does_not_settle_the_ban(name, warned):
    solution = rs.solve(rs.read_scenario(name, {"schedules": False}))
    assert solution.paper.condition_holds
    assert (solution.verdict.ban.answer == "pays") != warned
    text = " ".join(section.text for section in solution_view(solution))
    assert ("does not settle whether a ban pays" in text) == warned
