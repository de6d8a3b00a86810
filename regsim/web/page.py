"""The Solara page. Each tab has its own controller, and so its own market."""

import math
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Any

import reacton.ipyvuetify as rv
import solara
from mesa.visualization.solara_viz import UserInputs
from mesa.visualization.user_param import Slider

from regsim.scenario.policies import CONSTANT_POLICIES
from regsim.views.markup import TEMPLATES
from regsim.web import server
from regsim.web.controller import Controller, Snapshot
from regsim.web.settings import WATCHING

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
STYLE += TEMPLATES.get_template("tables.css").render()
HEADINGS = {
    "sponsors": "Who chooses which design",
    "trials": "This round's trials",
    "penalty": "What each penalty would earn",
    "utility": "What the regulator has earned",
    "shares": "Designs and false approvals",
}
SYMBOLS = {"fixed": "LR_f", "target": "LR_t"}


def text(tag: str, content: str, classes: str = "") -> None:
    """A child that is a string is shown as text, never as markup."""
    rv.Html(tag=tag, class_=classes, children=[content])


@solara.component_vue("chart.vue")
def Chart(option: str) -> None:
    """An ECharts chart, from its option as JSON."""


@solara.component
def Page() -> None:
    controller = solara.use_memo(
        lambda: Controller(server.SCENARIOS, next(iter(server.SCENARIOS))), []
    )
    opening: dict[str, Any] = {"snapshot": None, "message": "", "busy": True, "playing": False}
    state, set_state = solara.use_state(opening)

    def show(**changes: Any) -> None:
        set_state(lambda state: state | changes)

    def work(cancelled: Event) -> None:
        controller.work(cancelled, show)

    def play(playing: bool) -> None:
        controller.play(playing)
        show(playing=playing)

    solara.use_thread(work, [], intrusive_cancel=False)
    snapshot: Snapshot | None = state["snapshot"]
    solara.Title("regsim")
    solara.Style(STYLE)
    with solara.Div(classes=["page"]):
        with solara.Div(classes=["controls"]):
            if snapshot:
                Controls(controller, snapshot, state["playing"], play)
        with solara.Div(classes=["board"]):
            with solara.Div(classes=["banner"]):
                text("h1", snapshot.title if snapshot else "Solving the scenario…")
                text("p", snapshot.headline if snapshot else "", "verdict")
                text("p", snapshot.status if snapshot else "", "status")
                rv.ProgressLinear(indeterminate=True, active=state["busy"], absolute=True, top=True)
                text("p", state["message"], "message")
            if snapshot:
                Panels(snapshot)
                text("p", snapshot.note, "note")


@solara.component
def Panels(snapshot: Snapshot) -> None:
    with solara.Div(classes=["panels"]):
        for name, heading in HEADINGS.items():
            with solara.Div(classes=["panel", name]):
                text("h2", heading)
                Chart(option=snapshot.charts[name])
        with solara.Div(classes=["panel", "readers"]):
            text("h2", "How the readers fare")
            solara.HTML(unsafe_innerHTML=snapshot.readers_html)  # its template escapes


@solara.component
def Controls(
    controller: Controller, snapshot: Snapshot, playing: bool, play: Callable[[bool], None]
) -> None:
    # The parts get only what they show, so that a step does not draw them again.
    Transport(controller, snapshot.source, playing, solara.use_memo(lambda: play, []))
    text("h2", "What you announce")
    Policies(controller)
    for name, ratio in snapshot.ratios.items():
        shown, reach = snapshot.thresholds[name], snapshot.deterrence or 1
        threshold = Threshold(controller, name, shown, ratio, snapshot.pw, reach)
        threshold.key(f"{snapshot.jumps} {name}")
    text("h2", "The setting")
    Settings(controller, snapshot.settings, snapshot.watching, snapshot.seed).key(
        f"{snapshot.loads}"
    )
    Downloads(controller)


@solara.component
def Transport(
    controller: Controller, source: str, playing: bool, play: Callable[[bool], None]
) -> None:
    solara.Select(
        "Scenario",
        value=source,
        values=list(server.SCENARIOS),
        on_value=controller.pick,
        dense=True,
    )
    with solara.Div(classes=["buttons"]):
        solara.Button(
            "Pause" if playing else "Play",
            on_click=lambda: play(not playing),
            color="primary",
            small=True,
        )
        solara.Button("Step", on_click=controller.step, small=True)
        solara.Button("Reset", on_click=controller.reset, small=True)
        solara.Select(
            "Rounds a step", value=1, values=[1, 10, 100], dense=True, classes=["pace"],
            on_value=lambda rounds: setattr(controller, "rounds_per_step", rounds),
        )  # fmt: skip


@solara.component
def Policies(controller: Controller) -> None:
    with solara.Div(classes=["buttons"]):
        for policy in CONSTANT_POLICIES:
            solara.Button(
                policy, on_click=lambda policy=policy: controller.apply(policy), small=True
            )


@solara.component
def Threshold(
    controller: Controller, design: str, shown: str, ratio: float, pw: float, reach: float
) -> None:
    """A slider in powers of ten to beyond `reach`, and a switch. It keeps its own place."""
    power, set_power = solara.use_state(math.log10(ratio if 0 < ratio < math.inf else pw))
    banned, set_banned = solara.use_state(shown == "banned")
    low, high = solara.use_memo(
        lambda: (min(0, math.floor(power)), math.ceil(max(4, power + 1, math.log10(2 * reach)))), []
    )

    def move(power: float, banned: bool) -> None:
        set_power(power)
        set_banned(banned)
        controller.ask(design, math.inf if banned else float(f"{10**power:.3g}"))

    def slide(to: float) -> None:
        if abs(to - power) > 0.00501:  # any less, and the slider has only snapped to a step
            move(to, False)

    with solara.Div(classes=["threshold"]):
        symbol = f"{SYMBOLS[design]}, for " if design in SYMBOLS else "For "
        text("span", f"{symbol}{design}: {shown}")
        rv.Switch(
            label="ban",
            v_model=banned,
            on_v_model=lambda on: move(power, on),
            dense=True,
            hide_details=True,
        )
        span = {"min": low, "max": high, "step": 0.01, "dense": True, "hide_details": True}
        rv.Slider(v_model=power, on_v_model=slide, disabled=banned, **span)


@solara.component
def Settings(controller: Controller, settings: dict[str, Any], watching: bool, seed: int) -> None:
    opening = solara.use_memo(lambda: settings, [])  # a slider keeps its range and its own place
    places = solara.use_memo(lambda: {key: each.value for key, each in opening.items()}, [])
    inputs: dict[str, Any] = {
        key: Slider(
            f"{settings[key].label}: {settings[key].value:.6g}", *each[1:], dtype=type(each.step)
        )
        for key, each in opening.items()
    }
    inputs[WATCHING] = {"type": "Checkbox", "label": "Sponsors watch the record", "value": watching}
    inputs["seed"] = {"type": "InputText", "label": "Seed", "value": str(seed)}

    def change(key: str, value: Any) -> None:
        if key in places:
            if abs(value - places[key]) <= opening[key].step * 0.501:  # it only snapped to a step
                return
            places[key] = value
        controller.change(key, value)

    with solara.Div(classes=["settings"]):
        UserInputs(inputs, on_change=change)


@solara.component
def Downloads(controller: Controller) -> None:
    def scenario() -> str:
        return controller.record.toml() if controller.record else ""

    def trials() -> bytes:
        return controller.record.trials_csv() if controller.record else b""

    with solara.Div(classes=["buttons"]):
        for label, name, data in (
            ("Scenario", "scenario.toml", scenario),
            ("Trial log", "trials.csv", trials),
        ):
            with solara.FileDownload(data, filename=name):
                solara.Button(label, icon_name="mdi-download", small=True)
