import io
import math

import numpy as np
import pandas as pd
import pytest

import regsim as rs
from regsim.scenario.bundled import bundled
from regsim.web import charts
from regsim.web.echarts import as_json
from regsim.web.session import Session
from regsim.web.settings import SELFISH_SHARE, changed, settings_of

CHARTS = charts.sponsors, charts.trials, charts.penalty, charts.utility, charts.shares


def played(scenario, rounds, **changes):
    session = Session(rs.read_scenario(scenario, changes))
    for _ in range(rounds):
        session.step()
    return session


def drawn(session):
    return "".join(as_json(chart(session)) for chart in CHARTS)


@pytest.mark.parametrize("name", bundled())
def test_every_bundled_scenario_is_drawn_as_run_plays_it(name):
    session = played(name, 0)
    drawn(session)
    session.step()
    session.step()
    drawn(session)
    run = rs.run(rs.read_scenario(name, {"rounds": 2}))
    drugs = 2 * session.scenario.sponsor_count
    assert session.history[-1].utility == pytest.approx(run.trials.regulator_utility.sum() / drugs)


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
        session.load(rs.read_scenario("mixed", {"sponsors.0.count": 100_000}))
    with pytest.raises(rs.InputError, match="above 0"):
        session.announce({"fixed": -1, "target": math.inf})
    assert (session.market.steps, session.policy) == (2, (8, 8))


@pytest.mark.parametrize("name", bundled())
def test_each_slider_moves_its_own_setting(name):
    scenario = rs.read_scenario(name)
    for key, setting in settings_of(scenario).items():
        value = setting.high if setting.value < setting.high else setting.high / 2
        assert settings_of(changed(scenario, key, value))[key].value == pytest.approx(value)


@pytest.mark.parametrize("name", ["mixed", "paper"])
def test_the_selfish_share_keeps_the_number_of_sponsors(name):
    scenario = rs.read_scenario(name)
    for share in (0, 0.35, 1):
        moved = changed(scenario, SELFISH_SHARE, share)
        selfish = sum(group.count for group in moved.sponsors if group.kind == "selfish")
        assert moved.sponsor_count == scenario.sponsor_count
        assert selfish == round(share * scenario.sponsor_count)
