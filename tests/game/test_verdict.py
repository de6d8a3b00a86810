"""The sentences that close a solution are true of its numbers."""

import math
import re

import pytest
from game.examples import mixed, quick, small_scenarios, solved
from hypothesis import given

import regsim as rs
from regsim.game.verdict import headline
from regsim.scenario.bundled import bundled


def number_before(words, sentence):
    return float(re.search(rf"([-\d.e]+)(?: ± [\d.]+)? {words}", sentence)[1])


def check_verdict(solution):
    naive, ban, uniform, optimal, *_ = solution.policies.values()
    verdict, pw = solution.verdict, next(iter(naive.thresholds.values()))
    on_ban, on_penalty, on_mechanism, *_ = verdict.sentences["informed" in solution.policies :]
    for gain, sentence, one, other in (
        (verdict.ban, on_ban, ban, naive),
        (verdict.penalty, on_penalty, optimal, uniform),
    ):
        difference, noise = one.utility - other.utility, 2 * (one.utility_se + other.utility_se)
        assert gain.value == difference
        assert ("pays" in sentence) == (gain.answer == "pays") == (difference > noise + 1e-11)
        assert ("does not pay" in sentence) == (difference < -noise - 1e-11)
        if gain.answer != "no difference":
            said = number_before("(?:more|less) per drug", sentence)
            assert said == pytest.approx(abs(difference), rel=0.006, abs=noise / 20)

    raised = {name for name, ratio in optimal.thresholds.items() if ratio > pw}
    shares = [
        (before[name], optimal.responses[group].get(name, 0), optimal.thresholds[name])
        for group, before in naive.responses.items()
        for name in raised & set(before)
    ]
    leaves = any(old - new > 0.001 for old, new, _ in shares)
    stays = any(min(old, new) > 0.001 and ratio < math.inf for old, new, ratio in shares)
    assert (verdict.mechanism in ("deterrence", "both")) == leaves
    assert (verdict.mechanism in ("stronger evidence", "both")) == stays
    assert ("deters nobody" in on_mechanism) == (stays and not leaves)
    assert ("already optimal" in on_mechanism) == (optimal.thresholds == naive.thresholds)
    if power := re.search(r"power from ([\d.e-]+)% to ([\d.e-]+)%", on_mechanism):
        said = [float(percent) / 100 for percent in power.groups()]
        assert said == pytest.approx([naive.power, optimal.power], abs=0.00051)


@pytest.mark.parametrize("name", bundled())
def test_bundled_verdicts_follow_from_the_numbers(name):
    check_verdict(solved(name))


@quick
@given(small_scenarios())
def test_any_verdict_follows_from_the_numbers(scenario):
    check_verdict(rs.solve(scenario))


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
        "best uniform threshold by 0.0139, by getting stronger evidence and deterring nobody."
    )


def test_a_policy_that_wins_by_breaking_the_limit_is_said_to():
    changes = {"stakes.max_alpha": 0.005, "regulators.0.policy": {"fixed": 8, "target": 83.6}}
    text = " ".join(rs.solve(mixed(changes)).verdict.sentences)
    assert "more than the optimal one, which keeps to the limit on false approvals" in text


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
