"""The one thread that changes a tab's session, and the snapshots that it hands to the page."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Any

from regsim.errors import InputError, naming
from regsim.scenario.files import read_scenario
from regsim.scenario.scenario import Scenario
from regsim.views.caveats import caveats_under
from regsim.views.markup import TEMPLATES
from regsim.views.results import readers
from regsim.views.sections import Section
from regsim.views.wording import asks, figure, listed, share_text, threshold_text
from regsim.web import charts
from regsim.web.echarts import as_json
from regsim.web.session import Record, Session
from regsim.web.settings import Setting, changed, is_watching, settings_of

PLAY_INTERVAL = 0.3  # seconds
ASSUMED = " That is as the players assume; the charts show how drugs really behave."


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that the page shows. Drawing reads this alone, and never the session."""

    source: str
    title: str
    headline: str
    status: str
    note: str
    seed: int
    thresholds: dict[str, str]
    ratios: dict[str, float]
    pw: float
    deterrence: float | None
    settings: dict[str, Setting]
    watching: bool
    charts: dict[str, str]
    readers_html: str
    record: Record
    loads: int
    """It counts the scenarios picked, each of which needs new controls."""
    jumps: int
    """It counts the times that thresholds moved by other means than their sliders."""


class Controller:
    """Controls leave requests here, and `work` carries them out.

    A newer request of the same name replaces a waiting one, so a dragged slider builds no queue.
    """

    def __init__(self, scenarios: dict[str, Scenario | str], source: str) -> None:
        self._scenarios, self._source = scenarios, source
        self._requests: dict[object, Callable[[], None]] = {}
        self._wake, self._loads, self._jumps = Event(), 0, 0
        self.playing, self.rounds_per_step = False, 1
        self.record: Record | None = None

    def _request(self, name: object, action: Callable[[], None]) -> None:
        self._requests.pop(name, None)
        self._requests[name] = action
        self._wake.set()

    def work(self, cancelled: Event, show: Callable[..., None]) -> None:
        """Serve requests until cancelled. `show` takes any of snapshot, message, busy, playing."""
        self._request("pick", lambda: self._pick(self._source))
        next_step = 0.0
        while not cancelled.is_set():
            if self.playing and time.monotonic() >= next_step and not self._requests:
                next_step = time.monotonic() + PLAY_INTERVAL
                self._requests["play"] = self._step
            if self._requests:
                self._serve(next(iter(self._requests.copy())), show)
            else:
                self._wake.wait(next_step - time.monotonic() if self.playing else 1.0)
                self._wake.clear()

    def _serve(self, name: object, show: Callable[..., None]) -> None:
        action = self._requests.pop(name, None)
        if action is None:
            return
        if action != self._step:
            show(busy=True)
        try:
            action()
            snapshot = self._snapshot()
        except InputError as error:
            self.playing &= action != self._step
            show(message=str(error), busy=False, playing=self.playing)
        else:
            self.record = snapshot.record
            # A message stays while the market plays on, until the user's next move.
            show(snapshot=snapshot, busy=False, **({} if name == "play" else {"message": ""}))

    def play(self, playing: bool) -> None:
        self.playing = playing
        self._wake.set()

    def step(self) -> None:
        self._request(object(), self._step)  # every click counts

    def reset(self) -> None:
        self._request("reset", lambda: self._session.reset())

    def pick(self, source: str) -> None:
        self._request("pick", lambda: self._pick(source))

    def apply(self, policy: str) -> None:
        def action() -> None:
            self._session.announce(policy)
            self._jumps += 1

        self._request("policy", action)

    def ask(self, design: str, ratio: float) -> None:
        def action() -> None:
            table = dict(zip(self._session.game.names, self._session.policy, strict=True))
            self._session.announce(table | {design: ratio})

        self._request(("threshold", design), action)

    def change(self, key: str, value: Any) -> None:
        def action() -> None:
            with naming("That setting was not applied"):
                self._session.load(changed(self._session.scenario, key, value))
            self._jumps += 1

        self._request(key, action)

    def _pick(self, source: str) -> None:
        self._session = Session(read_scenario(self._scenarios[source]))
        self._source, self._loads, self._jumps = source, self._loads + 1, self._jumps + 1

    def _step(self) -> None:
        for _ in range(self.rounds_per_step):
            self._session.step()

    def _snapshot(self) -> Snapshot:
        session = self._session
        scenario, names = session.scenario, session.game.names
        drawn = (charts.sponsors, charts.trials, charts.penalty, charts.utility, charts.shares)
        return Snapshot(
            source=self._source,
            title=scenario.title,
            headline=session.headline + ASSUMED * bool(scenario.truth),
            status=_status(session),
            note=_note(session),
            seed=scenario.seed,
            thresholds={
                name: "banned" if threshold == math.inf else threshold_text(threshold)
                for name, threshold in zip(names, session.policy, strict=True)
            },
            ratios={name: session.ratio(d, session.policy) for d, name in enumerate(names)},
            pw=session.game.pw,
            deterrence=session.curve.deterrence,
            settings=settings_of(scenario),
            watching=is_watching(scenario),
            charts={chart.__name__: as_json(chart(session)) for chart in drawn},
            readers_html=TEMPLATES.get_template("section.html").render(section=_readers(session)),
            record=session.record(),
            loads=self._loads,
            jumps=self._jumps,
        )


def _status(session: Session) -> str:
    steps, figures = session.market.steps, session.tally.summary()
    if steps < session.counted_from:
        return f"Round {steps:,}. Press Play or Step to see the sponsors respond."
    since = f" since round {session.counted_from:,}" * (session.counted_from > 1)
    utility = figure(figures["utility"], figures["utility_se"])
    false_approvals = share_text(figures["false_approval_rate"], figures["false_approval_rate_se"])
    return (
        f"Round {steps:,}. Utility per drug{since}: {utility}. "
        f"Useless drugs approved: {false_approvals}."
    )


def _note(session: Session) -> str:
    notes = ["± is one standard error, and bands are two."]
    if session.announced != session.policy:
        announced = dict(zip(session.game.names, session.announced, strict=True))
        notes.append(f"The regulator now {asks(announced)}.")
    if session.set_aside:
        notes.append(f"The verdict and the solved values set aside {listed(session.set_aside)}.")
    return " ".join([*notes, *caveats_under(session.game, [session.policy])])


def _readers(session: Session) -> Section:
    if not session.scenario.readers:
        return Section("", sentences=["This scenario has no readers."])
    if session.market.steps < session.counted_from:
        return Section("", sentences=["Nothing has been published under this policy yet."])
    table = readers(session.tally.readers())
    # One column for each reader suits a narrow panel.
    rows = [
        {" ": measure} | {row["reader"]: row[measure] for row in table.rows}
        for measure in table.columns[1:]
    ]
    return Section("", rows if len(table.rows) < 3 else table.rows)
