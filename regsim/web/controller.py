"""The one thread that changes a tab's session, and what it hands to the page."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from threading import Event
from typing import Literal

from pydantic import BaseModel

from regsim.errors import InputError, brief, unknown
from regsim.scenario.files import read_scenario
from regsim.scenario.policies import SCHEDULE_POLICIES
from regsim.scenario.scenario import Scenario
from regsim.web.board import board
from regsim.web.choices import Choices
from regsim.web.controls import controls
from regsim.web.echarts import as_json
from regsim.web.record import Record
from regsim.web.session import Session

PLAY_INTERVAL = 0.3  # seconds
PACES = (1, 10, 100)  # rounds a step


class Request(BaseModel):
    """`open` goes to an address, and `set` moves the control that has `key`."""

    action: Literal["open", "set", "step", "reset", "play", "pace"]
    key: str = ""
    value: str = ""
    source: str = ""
    """The scenario for which the control was drawn."""
    number: int = 0
    """They count up. A control shows the user's value until its request is answered."""

    @property
    def is_a_choice(self) -> bool:
        return self.action in ("open", "set")


class Superseded(Exception):
    """A search is no longer wanted."""


class Controller:
    """Controls leave requests here, and `work` carries them out in order.

    Choices that wait in a row are carried out as one, so a dragged slider builds no queue. `show`
    takes any of the page's properties.
    """

    def __init__(self, scenarios: Mapping[str, Scenario | str], show: Callable[..., None]) -> None:
        self._scenarios, self._show = scenarios, show
        self._requests: deque[Request] = deque()
        self._wake, self._cancelled = Event(), Event()
        self._as_written = cache(lambda source: read_scenario(scenarios[source]))
        self._session: Session | None = None
        self._choices = self._wanted = Choices(next(iter(scenarios)))
        self._playing, self._pace, self._next_step = False, 1, 0.0
        self._same_market = False
        """Whether the search in hand leaves the market as it is, so that it can play on."""
        self.record: Record | None = None

    def request(self, request: Request) -> None:
        if request.action == "play":
            self._play(request.value == "1")
        elif request.action == "pace":
            self._pace = next((pace for pace in PACES if str(pace) == request.value), 1)
        else:
            self._requests.append(request)
        self._wake.set()

    def _play(self, playing: bool) -> None:
        self._playing = playing
        self._show(playing=playing)

    def work(self, cancelled: Event) -> None:
        self._cancelled = cancelled
        while not cancelled.is_set():
            self._wake.clear()
            self.serve()
            moving = self._playing and self._session
            self._wake.wait(self._next_step - time.monotonic() if moving else 1.0)

    def serve(self) -> None:
        """Carry out all that is waiting."""
        self._play_on()
        while self._requests:
            self._choose()
            self._play_on()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """No error may end the thread, or the tab would freeze."""
        try:
            yield
        except InputError as error:
            self._show(message=str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("the page could not carry out a request")
            self._show(message=f"That went wrong inside regsim ({brief(error)}).")

    def _play_on(self) -> None:
        """The steps and resets that were asked for, and the step that is due while playing."""
        while self._requests and not self._requests[0].is_a_choice:
            self._show(message="")
            self._move(self._requests.popleft().action)
        if self._playing and time.monotonic() >= self._next_step:
            self._next_step = time.monotonic() + PLAY_INTERVAL
            self._move("step")

    def _move(self, action: str) -> None:
        if self._session is None:
            return
        with self._reporting():
            try:
                if action == "reset":
                    self._session.reset()
                for _ in range(self._pace if action == "step" else 0):
                    self._session.step()
            except Exception:
                self._play(False)
                raise
            finally:
                self._draw(self._session, self._choices)

    def _choose(self) -> None:
        answered = 0
        while self._requests and self._requests[0].is_a_choice:
            request = self._requests.popleft()
            answered = request.number
            if request.action == "open":
                self._wanted = Choices.at(request.value, next(iter(self._scenarios)))
            elif request.source == self._wanted.source:  # or else the control is stale
                self._wanted = self._wanted.but(request.key, request.value)
        self._show(message="")
        with self._reporting():
            try:
                self._adopt(self._wanted)
            except Superseded:
                return  # the next choice builds on what was wanted
        if self._session is None:  # a bad link should still open a page
            with self._reporting(), suppress(Superseded):
                self._adopt(self._choices)
        self._wanted = self._choices
        self._show(busy="", answered=answered)

    def _adopt(self, wanted: Choices) -> None:
        session, before = self._session, self._choices
        if session and wanted == before:
            return
        unchanged = (wanted.source, wanted.settings) == (before.source, before.settings)
        self._same_market = unchanged and session is not None
        if session is None or not self._same_market:
            if wanted.source not in self._scenarios:
                raise unknown("scenario", wanted.source, self._scenarios)
            self._show(busy=f"Solving {wanted.source}…")
            session = Session(wanted.scenario(self._as_written(wanted.source)), self._meanwhile)
        if wanted.policy in SCHEDULE_POLICIES:
            self._show(busy=f"Finding the {wanted.policy} schedule, which can take some seconds…")
        session.announce(wanted.announcement(session.policies))
        if session is self._session:
            self._choices = wanted  # it is in force, even if it cannot be drawn
        self._draw(session, wanted)
        self._session, self._choices = session, wanted

    def _meanwhile(self) -> None:
        """Called throughout a search, so that the page goes on answering."""
        if self._same_market:
            self._play_on()
        if self._cancelled.is_set() or (self._requests and self._requests[0].is_a_choice):
            raise Superseded

    def _draw(self, session: Session, choices: Choices) -> None:
        drawn = {
            "controls": as_json(controls(session, choices, self._as_written(choices.source))),
            "board": as_json(board(session)),
        }
        self.record = session.record()
        self._show(**drawn)
