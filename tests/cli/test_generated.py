"""Any scenario gets a sound answer or a clear refusal. A traceback fails the test by itself."""

import math
import re
from pathlib import Path

import pytest
import tomli_w
from cli.generated import ENDPOINTS, scenarios, summaries
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from regsim import read_scenario

ROUNDING = 1e-6


def is_chance(value):
    return -ROUNDING <= value <= 1 + ROUNDING


def largest_size(scenario):
    return max(design.size for design in read_scenario(scenario).designs.values())


def most_trials(thresholds):
    return max(each.get("trials", 1) if isinstance(each, dict) else 1 for each in thresholds)


def has_proportional_utility(scenario):
    return scenario.get("drugs", {}).get("utility") == "proportional"


def is_possible_utility(value, scenario):
    return math.isfinite(value) and (value <= 1 or has_proportional_utility(scenario))


def check_solve(data, scenario):
    policies, stakes = data["policies"], scenario["stakes"]
    for each in policies.values():
        assert is_chance(each["power"])
        assert is_chance(each["false_approval_rate"])
        trials = most_trials(each["thresholds"].values())
        assert 0 <= each["patients"] <= largest_size(scenario) * trials + ROUNDING
        if data["ceiling"] is not None:
            assert each["utility"] <= data["ceiling"] + 5 * each["utility_se"] + ROUNDING
        if has_proportional_utility(scenario):
            continue
        prior = read_scenario(scenario).effects().share_working  # a prior may include harm
        utility = prior * each["power"] - stakes.get("patient_cost", 0) * each["patients"]
        utility -= (1 - prior) * stakes["loss_ratio"] * each["false_approval_rate"]
        assert each["utility"] == pytest.approx(utility, abs=ROUNDING)
    if "tailored" in policies:
        for simpler in ("blind", "optimal"):
            assert policies["tailored"]["utility"] >= policies[simpler]["utility"] - ROUNDING
    if data["exact"]:
        rivals = ["uniform"] if "max_alpha" in stakes else ["uniform", "naive", "ban"]
        assert all(policies["optimal"]["utility"] >= policies[p]["utility"] - 1e-9 for p in rivals)


def check_run(data, scenario):
    drugs = scenario["rounds"] * sum(sponsor["count"] for sponsor in scenario["sponsors"])
    assert data["summary"]["drugs"] == sum(row["drugs"] for row in data["choices"]) == drugs
    assert is_possible_utility(data["summary"]["utility"], scenario)
    assert all(is_chance(row["belief"]) for row in data["calibration"])


def check_compare(data, scenario):
    check_solve(data["solution"], scenario)
    policies = data["policies"]
    for each in policies.values():
        assert each["gain"] == pytest.approx(each["simulated"] - policies["naive"]["simulated"])
        assert (each["exact"] is None) == bool(data["solution"]["set_aside"])


def check_design(data, scenario):
    for each in data:
        assert all(map(is_chance, each["approval"]))
        most_patients = each["size"] * most_trials([each["threshold"]])
        assert all(0 < n <= most_patients + ROUNDING for n in each["expected_n"])
        assert [sum(row) for row in each["stopping"]] == pytest.approx([1, 1], abs=1e-5)


def check_sweep(data, scenario):
    assert [row["error"] for row in data["points"] if row["error"]] == []
    assert {row["point"] for row in data["points"]} == {0, 1}
    assert all(is_possible_utility(row["utility"], scenario) for row in data["points"])


def check_assess(data, scenario):
    prior = scenario["stakes"].get("prior_effective", data["prior"])
    odds = math.exp(min(data["log_lr"], 500)) * prior / (1 - prior)
    if data["no_ratio"]:
        assert data["posterior"] is None
    elif has_proportional_utility(scenario):  # the ratio is weighted by the stakes
        assert is_chance(data["posterior"])
    elif data["prior"] == prior:
        assert data["posterior"] == pytest.approx(odds / (1 + odds))
    else:  # part of the alternative is harm
        assert 0 <= data["posterior"] <= odds / (1 + odds) + 1e-9
    assert is_chance(data["p_nominal"])
    for each in data["judgements"]:
        assert each["note"] if each["p_design"] is None else is_chance(each["p_design"])


def check_scenarios(data, scenario):
    assert data["stakes"].items() >= scenario["stakes"].items()


CHECKS = {
    "scenarios": check_scenarios, "solve": check_solve, "run": check_run, "compare": check_compare,
    "design": check_design, "sweep": check_sweep, "assess": check_assess,
}  # fmt: skip


def check_command(regsim, command, scenario, draw):
    Path("s.toml").write_text(tomli_w.dumps(scenario), encoding="utf-8")
    arguments = [command, "s.toml"]
    if command == "assess":
        arguments[1:] = "--scenario=s.toml", *draw(summaries(scenario["endpoint"]))
    elif command == "sweep":
        exact = ["--exact"] if draw(st.booleans()) else []
        arguments += "--vary=stakes.loss_ratio=1,3", "--workers=1", *exact
    if command in ("run", "compare", "sweep"):
        arguments += "--out=result", "--force"
    ended = regsim(*arguments, "--json")
    if ended.status:
        assert re.match(r"regsim: [\w.]+: \S", ended.refusal), "a refusal names its field"
        return arguments, False
    CHECKS[command](ended.data, scenario)
    return arguments, True


def check_text(ended):
    assert ended.status == 0
    assert not re.search(r"\bnan\b", ended.out, re.IGNORECASE)


def test_every_command_answers_or_refuses(regsim):
    answered = set()

    @settings(
        max_examples=15, derandomize=True, deadline=None, database=None,
        suppress_health_check=list(HealthCheck), phases=[Phase.generate],
    )  # fmt: skip
    @given(st.sampled_from(list(CHECKS)), st.data())
    def feed(family, command, data):
        arguments, has_answer = check_command(
            regsim, command, data.draw(scenarios(family)), data.draw
        )
        if has_answer:
            answered.update((command, family))
            if family in ("binary", "beta"):  # these are quick enough to run again for the text
                check_text(regsim(*arguments))

    for family in ENDPOINTS:  # in turn, so that none depends on being drawn
        feed(family)
    assert answered == {*CHECKS, *ENDPOINTS}
