import io
import math

import numpy as np
import pandas as pd
import pytest

import regsim as rs
from regsim.scenario.bundled import bundled
from regsim.web import charts
from regsim.web.board import board
from regsim.web.choices import Choices
from regsim.web.controls import controls
from regsim.web.echarts import as_json
from regsim.web.session import Session
from regsim.web.settings import SELFISH_SHARE, changed, settings_of


def played(scenario, rounds, **changes):
    session = Session(rs.read_scenario(scenario, changes))
    for _ in range(rounds):
        session.step()
    return session


def drawn(session):
    return as_json([board(session), controls(session, Choices("any"), session.scenario)])


def series(session, panel):
    return {each["name"]: each for each in charts.drawn(session)[panel]["series"]}


def control(session, key):
    groups = controls(session, Choices("any"), session.scenario)["groups"]
    return next(each for group in groups for each in group["controls"] if each["key"] == key)


@pytest.mark.parametrize("name", bundled())
def test_every_bundled_scenario_is_drawn_as_run_plays_it(name):
    session = played(name, 0)
    drawn(session)
    session.step()
    session.step()
    drawn(session)
    run = rs.run(rs.read_scenario(name, {"rounds": 2}))
    drugs, trials = 2 * session.scenario.sponsor_count, run.trials
    if len(session.scenario.regulators) > 1:
        trials = trials[trials.regulator == session.scenario.regulators[0].name]
        drugs = trials.drug.nunique()
    assert session.history[-1].utility == pytest.approx(trials.regulator_utility.sum() / drugs)


@pytest.mark.parametrize("name", ["file-drawer", "learning", "credibility"])
def test_the_line_called_naive_is_what_a_naive_regulator_earns_there(name):
    session = played(name, 0)
    session.announce("ban")
    for _ in range(20):
        session.step()
    changes = {"rounds": 20, "regulators": [{"kind": "committed", "policy": "naive"}]}
    (naive,) = rs.run(rs.read_scenario(name, changes)).summary.utility
    lines = series(session, "utility")
    assert lines["naive policy, as played"]["data"][-1] == pytest.approx([20, naive])
    assert "exact" not in lines


def test_the_sliders_show_what_a_learning_regulator_has_come_to():
    session = played("learning", 100)
    last = rs.run(rs.read_scenario("learning", {"rounds": 100})).rounds.tail(2)
    shown = [control(session, f"ratio.{design}")["value"] for design in last.design]
    assert shown == pytest.approx(last.announced.tolist())
    assert shown != [8, 8]


def test_a_limit_on_alpha_is_shown():
    session = played("alpha-limit", 1)
    assert series(session, "false_approvals")["limit for each design: 2.5%"]["data"][0][1] == 2.5
    assert "over the limit" in control(session, "ratio.target")["hint"]
    assert "over the limit" in series(session, "penalty")
    session.announce("optimal")
    assert "within the limit" in control(session, "ratio.target")["hint"]


@pytest.mark.parametrize(("name", "fixed"), [("mixed", 8.0), ("mixed", 1e5), ("paper", 8.0)])
def test_the_end_of_the_slider_deters(name, fixed):
    session = played(name, 0)
    session.announce({"fixed": fixed, "target": 8.0})
    session.announce({"fixed": fixed, "target": control(session, "ratio.target")["stops"][-1]})
    assert "target" not in session.expected.responses["selfish"]


def test_the_curve_reaches_the_optimum_where_costs_deter_even_at_pw():
    session = played("tetenov", 0)
    curve = session.penalty.curve
    assert curve.ratio[0] < session.policy[0] < curve.deterrence < session.game.pw
    assert curve.utility.max() == pytest.approx(session.expected.utility, rel=0.02)


def test_the_first_round_draws_a_point():
    assert series(played("mixed", 1), "utility")["as played"]["symbol"] != "none"


def test_a_boundary_is_marked_at_each_look_and_is_no_point_on_the_curve():
    session = played("boundaries", 1)
    marks = series(session, "trials")["threshold for target"]
    assert marks["type"] == "scatter"
    # O'Brien and Fleming's constant for five looks is 2.040 (Jennison and Turnbull, table 2.3).
    n = np.arange(20, 101, 20)
    z = 2.040 * np.sqrt(100 / n)
    log_ratios = z * 0.324 * np.sqrt(n) - n * 0.324**2 / 2
    np.testing.assert_allclose(marks["data"], np.transpose([n, np.exp(log_ratios)]), rtol=0.003)
    assert "your policy" not in series(session, "penalty")


def test_the_firms_fortunes_are_those_of_the_run():
    session = played("selection", 12)
    last = rs.run(rs.read_scenario("selection", {"rounds": 12})).firms.query("round == 12")
    for group in last.itertuples():
        assert series(session, "firms")[group.group]["data"][-1] == [12, group.firms]
        mean = group.capital / group.firms
        assert series(session, "capital")[group.group]["data"][-1] == pytest.approx([12, mean])


def test_a_market_that_every_firm_has_left_is_still_drawn():
    firm = {"kind": "selfish", "count": 2, "capital": 0, "trial_cost": 0.1}
    session = played("mixed", 20, sponsors=[firm], truth={"effective": 0.01, "ineffective": 0.01})
    assert session.market.sponsors == []
    assert "Round 20." in drawn(session)


def test_the_open_game_shows_who_enters_and_what_is_approved():
    session = played("phase-three", 5)
    trials = rs.run(rs.read_scenario("phase-three", {"rounds": 5})).trials
    effects, edges = series(session, "effects"), session.fates.edges
    approved = np.histogram(trials.effect[trials.approved], edges)[0] / 5
    np.testing.assert_allclose(np.array(effects["approved"]["data"])[:-1, 1], approved)
    bars = series(session, "sizes")
    richest = trials[trials.revenue == 2000]
    share = ((richest.design == "target") & (richest["size"] == 800)).mean()
    assert bars["target 800"]["data"][-1] == pytest.approx(
        share * (100 - bars["no trial"]["data"][-1])
    )


def test_the_trials_drawn_are_those_in_the_log():
    session = played("mixed", 3)
    log = rs.run(rs.read_scenario("mixed", {"rounds": 3})).trials.query("round == 3")
    series = charts.trials(session)["series"]
    for index, ((approved, works), (name, _)) in enumerate(charts.FATES.items()):
        paths, ends = series[2 * index : 2 * index + 2]
        rows = log[(log.approved == approved) & (log.effective == works)]
        assert ends["name"] == name
        expected = sorted(zip(rows.n, np.exp(rows.log_lr).clip(1e-3, 1e3), strict=True))
        np.testing.assert_allclose(sorted(ends["data"]), expected, rtol=1e-4)

        rows, points = rows[rows.design == "target"], paths["data"]
        last_points = [points[i - 1] for i, point in enumerate(points) if point is None]
        expected = list(zip(rows.n, np.exp(rows.log_lr), strict=True))
        np.testing.assert_allclose(last_points, expected, rtol=1e-4)


def test_the_log_replays_a_change_of_policy():
    session = played("mixed", 2)
    session.announce("ban")
    session.step()
    log = pd.read_csv(io.BytesIO(session.record().trials_csv()))
    assert (log.design == "target").groupby(log["round"]).sum().tolist() == [50, 50, 0]
    after = log[log["round"] == 3].regulator_utility.mean()
    assert session.history[-1].utility == pytest.approx(after)
    assert session.history[-1].solved == pytest.approx(0.090809, abs=1e-6)


def test_the_charts_do_not_grow_with_the_rounds():
    session = played("mixed", 239)
    early = len(drawn(session))
    for _ in range(1500):
        session.step()
    assert len(drawn(session)) < 1.2 * early


def test_a_refused_change_leaves_the_session_as_it_was():
    session = played("mixed", 2)
    with pytest.raises(rs.InputError, match="at most 100,000"):
        Session(rs.read_scenario("mixed", {"sponsors.0.count": 100_000}))
    with pytest.raises(rs.InputError, match="above 0"):
        session.announce({"fixed": -1, "target": math.inf})
    assert (session.market.steps, session.policy) == (2, (8, 8))


@pytest.mark.parametrize("name", bundled())
def test_each_slider_moves_its_own_setting(name):
    scenario = rs.read_scenario(name)
    for key, setting in settings_of(scenario).items():
        value = setting.stops[-1] if setting.value < setting.stops[-1] else setting.value / 2
        moved = changed(scenario, scenario, key, str(value))
        assert settings_of(moved)[key].value == pytest.approx(value)


@pytest.mark.parametrize("name", ["mixed", "paper"])
def test_the_selfish_share_keeps_the_number_of_sponsors(name):
    scenario = rs.read_scenario(name)
    for share in (0, 0.35, 1):
        moved = changed(scenario, scenario, SELFISH_SHARE, str(share))
        selfish = sum(group.count for group in moved.sponsors if group.kind == "selfish")
        assert moved.sponsor_count == scenario.sponsor_count
        assert selfish == round(share * scenario.sponsor_count)
