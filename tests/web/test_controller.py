"""The controller, driven as the page drives it but with no browser."""

import io
import json
import tomllib

import pandas as pd
import pytest

import regsim as rs
from regsim.scenario.bundled import bundled
from regsim.web.choices import Choices
from regsim.web.controller import Controller, Request
from regsim.web.experiments import EXPERIMENTS
from regsim.web.session import Session


class Tab:
    def __init__(self, address="?scenario=mixed"):
        self.shown, self.on_show = {}, lambda changes: None
        scenarios = {name: name for name in ("mixed", *bundled())}
        self.controller = Controller(scenarios, self._show)
        self.send("open", value=address)

    def _show(self, **changes):
        self.shown |= changes
        self.on_show(changes)

    def leave(self, action, **fields):
        self.controller.request(Request(action=action, **({"source": "mixed"} | fields)))

    def send(self, action, **fields):
        self.leave(action, **fields)
        self.controller.serve()

    @property
    def address(self):
        return json.loads(self.shown["controls"])["address"]

    @property
    def status(self):
        return json.loads(self.shown["board"])["status"]


@pytest.mark.parametrize(
    ("key", "value"), [("endpoint.alternative", "0.7"), ("designs.fixed.n", "9"), ("policy", "ban")]
)
def test_a_stale_control_does_not_act(key, value):
    tab = Tab()
    tab.leave("open", value="?scenario=paper")
    tab.send("set", key=key, value=value)
    assert (tab.address, tab.shown["message"]) == ("?scenario=paper", "")
    assert tab.controller.record.scenario.but(regulators=[{}]) == rs.read_scenario("paper")


def test_a_step_asked_for_while_the_page_loads_is_played():
    shown = {}
    controller = Controller({"first": "todays-practice"}, lambda **changes: shown.update(changes))
    for action in ("open", "step"):
        controller.request(Request(action=action))
    controller.serve()
    assert json.loads(shown["board"])["status"].startswith("Round 1.")


def test_no_error_ends_a_tab(monkeypatch, caplog):
    tab = Tab()
    with monkeypatch.context() as patch:
        patch.setattr(rs.Selfish, "payoff", lambda *_: {}["lost"])
        tab.send("set", key="stakes.loss_ratio", value="3", number=7)
    assert "KeyError" in tab.shown["message"]
    assert "lost" in caplog.text
    assert (tab.address, tab.shown["busy"], tab.shown["answered"]) == ("?scenario=mixed", "", 7)
    tab.send("step")
    assert tab.status.startswith("Round 1.")


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("scenario=mixd", "did you mean 'mixed'"),
        ("scenario=../mixed.toml", "unknown scenario"),
        ("sponsors.0.count=99999", "unknown setting"),
        ("designs.fixed.n=2000000", "from 1 to 180"),
        ("stakes.loss_ratio=nan", "from 0.5 to 10"),
        ("policy=best", "unknown policy"),
        ("ratio.target=-1", "above 0"),
        ("ban.other=1", "unknown design"),
        ("scenario=bayes-factors&endpoint.alternative=0.5", "unknown setting"),
        ("scenario=boundaries&designs.target.max_n=2", "too few for this design"),
    ],
)
def test_a_bad_link_opens_the_first_scenario_and_says_why(address, words):
    tab = Tab(f"?{address}")
    assert words in tab.shown["message"]
    assert tab.address == "?scenario=mixed"


def test_an_address_gives_back_the_choices():
    choices = Choices("a b&c.toml").but("regulators.0.keeps_word", "0.5").but("policy", "x=y")
    choices = choices.but("ratio.<a.b>", "1e+21").but("ban.固定", "1")
    assert Choices.at(choices.address, "mixed") == choices


def test_the_market_plays_on_while_a_schedule_is_sought_and_another_choice_ends_the_search():
    tab, seen = Tab(), []

    def meanwhile(changes):
        if changes.get("busy", "").startswith("Finding the blind"):
            tab.leave("step")
        elif "board" in changes and not seen:
            seen.append((tab.status[:8], tab.shown["busy"][:7]))
            tab.leave("set", key="policy", value="ban")

    tab.on_show = meanwhile
    tab.send("set", key="policy", value="blind")
    assert seen == [("Round 1.", "Finding")]
    assert (tab.address, tab.shown["busy"]) == ("?scenario=mixed&policy=ban", "")
    assert list(tab.controller.record.policies.values()) == [(8, 8), (8, float("inf"))]


def test_a_schedule_can_be_announced_and_downloaded():
    tab = Tab("?scenario=paper&designs.fixed.n=4&designs.target.max_n=6&policy=tailored")
    tab.send("step")
    record = tab.controller.record
    assert record.scenario.regulators[0].policy == "tailored"
    assert record.has_one_policy
    log = pd.read_csv(io.BytesIO(record.trials_csv()))
    run = rs.run(tomllib.loads(record.toml()))
    pd.testing.assert_frame_equal(log, run.trials, check_dtype=False, check_categorical=False)


def sessions(experiment, steps=None):
    for address in list(EXPERIMENTS[experiment])[:steps]:
        choices = Choices.at(address, "mixed")
        session = Session(choices.scenario(rs.read_scenario(choices.source)))
        session.announce(choices.announcement(session.policies))
        yield session


def test_the_experiments_show_what_they_say():
    naive, ban, optimal = (each.expected for each in sessions("Does a penalty pay?"))
    assert naive.utility < ban.utility < optimal.utility
    assert [list(each.responses["selfish"]) for each in (naive, ban, optimal)] == [
        ["target"], ["fixed"], ["target"]
    ]  # fmt: skip

    naive, ban, larger = sessions("When does a ban backfire?")
    assert ban.expected.utility < naive.expected.utility
    assert ban.expected.false_approval_rate < naive.expected.false_approval_rate
    assert larger.expected.utility > larger.naive.utility

    bluffing = []
    for session in sessions("Will they believe you?"):
        for _ in range(150):
            session.step()
        bluffing.append(sum(moment.shares[1] for moment in session.history[-50:]) / 50)
    assert bluffing[0] > 0.4
    assert bluffing[1] < 0.1

    naive, two = (each.expected for each in sessions("What should phase III have to show?", 2))
    assert naive.no_trial > 0.3
    assert two.utility < naive.utility
    assert two.false_approval_rate < naive.false_approval_rate / 10
