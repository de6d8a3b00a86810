"""The best blind and tailored schedules, against brute force and reference values."""

import math
import tomllib
from itertools import product

import numpy as np
import pytest
from game.examples import mixed, one_of, quick, solved, table
from game.test_open_game import CONTINUUM, SIZES
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import regsim as rs
from regsim.views.schedules import schedules_view

WITH_SCHEDULES = {"schedules": True}
SPONSORS = st.lists(
    table(
        {"kind": one_of("selfish", "humanitarian"), "count": st.integers(1, 3)},
        patient_cost=one_of(0.004, 0.015),
        trial_cost=one_of(0.03),
    ),
    min_size=1,
    max_size=2,
)


def utilities(solution):
    return {name: each.utility for name, each in solution.policies.items()}


def by_brute_force(scenario):
    """Blind and tailored, over every count that could be asked for. Nothing here calls regsim."""
    first, last = scenario["designs"]["target"]["looks"]
    size, stakes = scenario["designs"]["fixed"]["n"], scenario["stakes"]
    rates = np.array([scenario["endpoint"]["null"], scenario["endpoint"]["alternative"]])
    chances = np.array([1 - stakes["prior_effective"], stakes["prior_effective"]])
    gains = np.array([-stakes["loss_ratio"], 1])

    def fixed(needed):
        return stats.binom.sf(needed - 1, size, rates), np.full(2, size)

    def target(early, late):
        counts = np.arange(min(early, first + 1))[:, None]
        going = stats.binom.pmf(counts, first, rates)
        later = (going * stats.binom.sf(late - counts - 1, last - first, rates)).sum(axis=0)
        return stats.binom.sf(early - 1, first, rates) + later, first + going.sum(0) * (
            last - first
        )

    def utility(*offers):
        total = 0
        for sponsor in scenario["sponsors"]:
            wants = gains if sponsor["kind"] == "humanitarian" else 1
            costs = sponsor.get("patient_cost", 0), sponsor.get("trial_cost", 0)
            options = [
                (chances @ (wants * won - costs[0] * n) - costs[1], chances @ (gains * won))
                for won, n in offers
                if won.any()
            ] + [(0, 0)]
            best = max(payoff for payoff, _ in options)
            total += sponsor["count"] * next(g for payoff, g in options if payoff >= best - 1e-12)
        return total / sum(each["count"] for each in scenario["sponsors"])

    fixeds = [fixed(needed) for needed in range(size + 2)]
    targets = {cuts: target(*cuts) for cuts in product(range(first + 2), range(last + 2))}
    every = {
        (needed, *cuts): utility(one, other)
        for (needed, one), (cuts, other) in product(enumerate(fixeds), targets.items())
    }
    shared = 1 if size == first else 2
    return max(u for cuts, u in every.items() if cuts[0] == cuts[shared]), max(every.values())


@st.composite
def small_games(draw):
    looks = draw(one_of([3, 7], [4, 8], [2, 6]))
    null, alternative = draw(one_of((0.3, 0.7), (0.5, 0.85), (0.1, 0.5)))
    return WITH_SCHEDULES | {
        "endpoint": {"kind": "binary", "null": null, "alternative": alternative},
        "stakes": {"prior_effective": draw(one_of(0.2, 0.5)), "loss_ratio": draw(one_of(1, 3))},
        "designs": {
            "fixed": {"n": draw(one_of(*looks))},
            "target": {"max_n": looks[1], "looks": looks},
        },
        "sponsors": draw(SPONSORS),
    }


@settings(quick, max_examples=15)
@given(small_games())
def test_the_search_finds_what_brute_force_finds(scenario):
    found = utilities(rs.solve(scenario))
    assert (found["blind"], found["tailored"]) == pytest.approx(by_brute_force(scenario), abs=1e-10)


@settings(quick, max_examples=5)
@given(
    sponsors=SPONSORS,
    size=one_of(8, 16, [8, 16]),
    stakes=table({"prior_effective": one_of(0.2), "loss_ratio": one_of(2)}, max_alpha=one_of(0.05)),
)
def test_more_freedom_never_earns_less(sponsors, size, stakes):
    scenario = WITH_SCHEDULES | {
        "endpoint": {"kind": "normal", "null": 0, "alternative": 0.6, "sd": 1},
        "stakes": stakes,
        "designs": {"fixed": {"n": size}, "target": {"max_n": 24, "looks": [8, 24]}},
        "sponsors": sponsors,
        "policies": {"usual": {"fixed": {"p": 0.02}, "target": {"z": [2.7, 2.0]}}},
    }
    solution = rs.solve(scenario)
    found, slack = utilities(solution), 1e-11
    assert found["uniform"] - slack <= found["blind"] <= found["tailored"] + slack
    families = [each.utility for each in solution.boundaries["target"].values()]
    assert max(found["optimal"], found["usual"], *families) - slack <= found["tailored"]
    assert found["tailored"] <= solution.ceiling + slack
    for name, threshold in solution.policies["tailored"].thresholds.items():
        if name == "target" and "max_alpha" in stakes:
            design = scenario["designs"][name] | {"kind": name}
            assert rs.evaluate(design, scenario["endpoint"], threshold).approval[0] <= 0.05 + 1e-12


@pytest.mark.parametrize(
    ("scenario", "blind", "tailored"),
    [
        (CONTINUUM | {"drugs": CONTINUUM["drugs"] | {"worthwhile": 0.1, "utility": "proportional"}},
         0.21236213, 0.21565942),
        (SIZES, 0.21278833, 0.21278833),
        ("phase-three", 0.15899, 0.16065),
    ],
    ids=["proportional", "sizes", "phase-three"],
)  # fmt: skip
def test_an_independent_search_is_matched_or_beaten(scenario, blind, tailored):
    """The values are from the reference cases that came with the project's specification."""
    solution = (
        solved(scenario) if isinstance(scenario, str) else rs.solve(scenario | WITH_SCHEDULES)
    )
    assert utilities(solution)["blind"] >= blind - 2e-7
    assert utilities(solution)["tailored"] >= tailored - 2e-7


@pytest.mark.parametrize(
    "changes",
    [{}, {"endpoint": rs.Normal(null=0, alternative=0.2, sd=1), "designs.target.looks": 3}],
)
def test_with_one_free_target_design_both_reach_the_ceiling(changes):
    alone = {"designs": {"target": {"max_n": 150}}, "sponsors": [{"kind": "selfish"}]}
    solution = rs.solve(mixed(WITH_SCHEDULES | alone | changes))
    assert solution.policies["blind"] == solution.policies["tailored"]
    assert solution.policies["blind"].utility == pytest.approx(solution.ceiling, abs=2e-7)
    assert "That reaches the ceiling." in " ".join(solution.verdict.sentences)


def test_with_many_looks_the_search_uses_knots_and_says_so():
    solution = rs.solve(mixed(WITH_SCHEDULES))
    # Tailored gets one analysis of 150 from the selfish, and one of 60 from the others.
    best = (solution.ceiling + solution.policies["ban"].utility) / 2
    assert solution.policies["tailored"].utility == pytest.approx(best, abs=1e-12)
    assert any("few knots" in caveat for caveat in solution.caveats)
    assert {"design": "target", "n": "1 to 149", "ratio": "cannot win"} in schedules_view(solution)[
        1
    ].rows
    assert solution.verdict.ladder["tailored"].answer == "pays"


@pytest.mark.parametrize("name", ["todays-practice", "phase-three"])
def test_a_printed_schedule_pasted_into_the_scenario_does_the_same(name):
    solution = solved(name)
    pasted = {
        f"pasted {policy}": tomllib.loads(section.sentences[0].partition(": ")[2])["policy"]
        for policy, section in zip(solution.schedules, schedules_view(solution), strict=True)
    }
    again = rs.solve(rs.read_scenario(name, {"schedules": False, "policies": pasted}))
    for policy in solution.schedules:
        first, second = solution.policies[policy], again.policies[f"pasted {policy}"]
        assert second.thresholds == first.thresholds
        assert second.utility == pytest.approx(first.utility, abs=1e-8)


def test_the_printed_z_and_p_are_those_of_the_ratio():
    for cut in solved("todays-practice").schedules["tailored"]["target"]:
        shift = 0.4 * math.sqrt(cut.n / 4)
        z = math.log(cut.ratio) / shift + shift / 2 if cut.ratio < math.inf else math.nan
        assert (cut.critical, cut.p) == pytest.approx((z, stats.norm.sf(z)), nan_ok=True)


def test_simulated_designs_are_refused_by_name():
    with pytest.raises(rs.InputError, match=r"schedules: .* the design 'target' are simulated"):
        rs.read_scenario("bayes-factors", WITH_SCHEDULES)


def test_a_schedule_plays_in_the_market_and_is_saved(tmp_path):
    changes = {"regulators.0.policy": "tailored", "rounds": 100, "designs.target.looks": 2}
    comparison = rs.compare(rs.read_scenario("todays-practice", changes), tmp_path / "out")
    row = comparison.loc["tailored"]
    assert abs(row.simulated - row.exact) < 4 * row.se
    saved = rs.load(tmp_path / "out").schedules
    assert saved.groupby("policy").n.apply(list).to_dict()["blind"] == [200, 130, 260]
    assert len(rs.plots.schedules(saved).axes) == 2


def test_on_two_arms_counts_tailored_keeps_a_p_value_rule_that_no_ratios_match():
    scenario = WITH_SCHEDULES | {
        "endpoint": {"kind": "rates", "null": 0.2, "alternative": 0.5},
        "stakes": {"prior_effective": 0.5, "loss_ratio": 2},
        "designs": {"target": {"max_n": 40, "looks": 2}},
        "sponsors": [{"kind": "selfish"}],
        "policies": {"late": {"target": {"p": [math.inf, 0.2]}}},
    }
    solution = rs.solve(scenario)
    rivals = [solution.policies["late"], *solution.boundaries["target"].values()]
    assert solution.policies["tailored"].utility >= max(each.utility for each in rivals) - 1e-12
    pasted = tomllib.loads(schedules_view(solution)[1].sentences[0].partition(": ")[2])["policy"]
    design = scenario["designs"]["target"] | {"kind": "target"}
    wins = rs.evaluate(design, scenario["endpoint"], pasted["target"]).approving.any(axis=0)
    assert [cut.can_win for cut in solution.schedules["tailored"]["target"]] == wins.tolist()
