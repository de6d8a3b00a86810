"""The page's sentences and panels, as plain data for its template."""

from collections.abc import Iterator
from typing import Any

from regsim.views.caveats import caveats_under
from regsim.views.findings import market_caveats
from regsim.views.glossary import GLOSSARY
from regsim.views.markup import TEMPLATES
from regsim.views.results import readers
from regsim.views.sections import Section
from regsim.views.verdicts import headline
from regsim.views.wording import figure, listed, paragraphs, share_text, sides_text
from regsim.web import charts
from regsim.web.echarts import Option, as_json, key_of
from regsim.web.session import Session

Panel = dict[str, Any]

PANELS = {
    "sponsors": (
        "Who chooses which design",
        "Each mark is a sponsor. Its shape is its kind, and its colour the design that it chose in "
        "the last round. A hollow mark went to another regulator.",
    ),
    "trials": (
        "The last round's trials",
        "Each dot is where a trial ended, and each thin line its evidence as patients came in. A "
        "trial wins if it reaches its design's threshold at a look. Red dots are your mistakes: "
        "useless drugs that you approved.",
    ),
    "penalty": (
        "What each threshold would earn",
        "Your utility per drug at each threshold for this design, while the others stay as they "
        "are and sponsors choose what is best for them. Beyond the point of deterrence, selfish "
        "sponsors leave the design.",
    ),
    "utility": (
        "What you have earned",
        f"{GLOSSARY['utility']} This is the mean since your last change, beside what the naive "
        "policy earns.",
    ),
    "effects": (
        "Which effects are approved",
        "The true effects of the drugs since your last change, and what became of them. A drug "
        "works if its effect is better than worthwhile.",
    ),
    "sizes": (
        "Who enters, at which size",
        "The design and size that drugs got since your last change, by what an approval would earn "
        "the sponsor. A drug gets no trial if none is worth its cost.",
    ),
    "firms": (
        "Which firms survive",
        "The firms of each kind that are in the market. Where there is turnover, each that closes "
        "is replaced by one that imitates a survivor, most likely a rich one.",
    ),
    "capital": ("The firms' fortunes", f"Capital: {GLOSSARY['capital']}"),
    "shares": ("Designs over time", "The share of sponsors who bring you each design, by round."),
    "false_approvals": (
        "False approvals",
        "The share of useless drugs that you approved, since your last change.",
    ),
    "readers": (
        "How the readers fare",
        "Readers judge each drug from its published trials, whatever you decide. "
        + " ".join(
            f"{term[0].upper()}{term[1:]}: {GLOSSARY[term]}"
            for term in ("false convictions", "missed drugs", "Brier score")
        ),
    ),
}


def board(session: Session) -> dict[str, Any]:
    scenario = session.scenario
    description, *details = paragraphs(scenario.description or "") or [""]
    return {
        "title": scenario.title,
        "description": description,
        "verdict": _verdict(session),
        "status": _status(session),
        "panels": list(_panels(session)),
        "notes": [*details, *_notes(session)],
        "download_note": _on_downloads(session),
    }


def _panels(session: Session) -> Iterator[Panel]:
    for name, option in charts.drawn(session).items():
        yield _panel(name) | _chart(option)
    if session.scenario.readers:
        # The template escapes what is put into it.
        html = TEMPLATES.get_template("section.html").render(section=_readers(session))
        yield _panel("readers") | {"html": html}


def _panel(name: str) -> Panel:
    heading, help = PANELS[name]
    return {"name": name, "heading": heading, "help": help}


def _chart(option: Option) -> Panel:
    """As text, a chart that has not changed is quick to tell from one that has."""
    return {"option": as_json(option), "key": key_of(option)}


def _verdict(session: Session) -> str:
    sentence = headline(session.verdict)
    if session.set_aside:
        game = f"In a simpler game, which sets aside {listed(session.set_aside)}"
        return f"{game}: {sentence[0].lower()}{sentence[1:]}"
    if session.scenario.truth:
        return f"{sentence} That is as the players assume; the charts show how drugs really behave."
    return sentence


def _status(session: Session) -> str:
    steps, earned = session.market.steps, session.earned
    if steps < session.counted_from:
        return f"Round {steps:,}. Press Play or Step to see the sponsors respond."
    since = f" since round {session.counted_from:,}" if session.counted_from > 1 else ""
    if not earned.utility.count:
        return f"Round {steps:,}. No drug has been brought to you{since}."
    brought = " brought to you" if len(session.scenario.regulators) > 1 else ""
    utility = figure(earned.utility.value, earned.utility.se)
    false_approvals = share_text(earned.false_approvals.value, earned.false_approvals.se)
    status = (
        f"Round {steps:,}. Your utility per drug{brought}{since}: {utility}. "
        f"False approvals: {false_approvals}."
    )
    if any(sponsor.revenue != 1 for sponsor in session.scenario.sponsors):
        profit = session.tally.overall["profit"]
        status += f" Sponsors' profit per drug: {figure(profit.value, profit.se)}."
    return status


def _notes(session: Session) -> Iterator[str]:
    first, *others = session.scenario.regulators
    if others:
        yield f"You are {first.name}. Sponsors may also go to {listed(r.name for r in others)}."
    yield f"{sides_text(session.scenario.endpoint.better)} ± is one standard error; bands are two."
    yield from caveats_under(session.game, [session.policy])
    yield from market_caveats(session.scenario)


def _on_downloads(session: Session) -> str:
    if session.record().has_one_policy:
        return "With the scenario file, regsim run gives the same trials as this page."
    return (
        "You changed policy in mid-run. A scenario file holds only the last policy, so it will not "
        "reproduce these rounds unless you press Reset. The trial log has them all as played."
    )


def _readers(session: Session) -> Section:
    if session.market.steps < session.counted_from:
        return Section("", sentences=["Nothing has been published under this policy yet."])
    table = readers(session.tally.readers())
    if len(table.rows) > 2:
        return Section("", table.rows)
    # One column for each reader suits a narrow panel.
    rows = [
        {" ": measure} | {row["reader"]: row[measure] for row in table.rows}
        for measure in table.columns[1:]
    ]
    return Section("", rows)
