"""The Solara page. Each tab has its own controller, and so its own market."""

from pathlib import Path
from typing import Any

import solara

from regsim.views.glossary import GLOSSARY
from regsim.views.markup import TEMPLATES
from regsim.web import server
from regsim.web.controller import PACES, Controller, Request
from regsim.web.echarts import as_json
from regsim.web.experiments import EXPERIMENTS

STYLE = TEMPLATES.get_template("tables.css").render()
STYLE += Path(__file__).with_name("page.css").read_text(encoding="utf-8")
OPENING = {
    "controls": "null",
    "board": "null",
    "busy": "Opening…",
    "message": "",
    "playing": False,
    "answered": 0,
}


@solara.component_vue("page.vue")
def View(
    constants: str, controls: str, board: str, busy: str, message: str, playing: bool,
    answered: int, event_request: Any, children: Any,
) -> None:  # fmt: skip
    """The first three are JSON, since Solara and Vue would each walk a dict point by point."""


def _constants() -> str:
    return as_json(
        {
            "scenarios": list(server.SCENARIOS),
            "paces": PACES,
            "experiments": EXPERIMENTS,
            "glossary": TEMPLATES.get_template("terms.html").render(terms=GLOSSARY),
        }
    )


@solara.component
def Page() -> None:
    shown, set_shown = solara.use_state(OPENING)

    def show(**changes: Any) -> None:
        set_shown(lambda before: before | changes)

    controller = solara.use_memo(lambda: Controller(server.SCENARIOS, show), [])
    solara.use_thread(controller.work, [], intrusive_cancel=False)
    solara.Title("regsim")
    solara.Style(STYLE)
    View(
        constants=solara.use_memo(_constants, []),
        event_request=lambda request: controller.request(Request.model_validate(request)),
        children=[solara.use_memo(lambda: Downloads(controller), [])],
        **shown,
    )


@solara.component
def Downloads(controller: Controller) -> None:
    def scenario() -> str:
        return controller.record.toml() if controller.record else ""

    def trials() -> bytes:
        return controller.record.trials_csv() if controller.record else b""

    with solara.Div(classes=["buttons"]):
        for label, name, data in (
            ("Scenario file", "scenario.toml", scenario),
            ("Trial log", "trials.csv", trials),
        ):
            with solara.FileDownload(data, filename=name):
                solara.Button(label, icon_name="mdi-download", small=True)
