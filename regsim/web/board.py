"""The page's sentences and panels, as plain data for its template."""

from collections.abc import Iterator
from typing import Any

from regsim.views.caveats import caveats_under
from regsim.views.findings import market_caveats
from regsim.views.glossary import GLOSSARY
from regsim.views.markup import TEMPLATES
from regsim.views.results import READERS_TITLE, readers
from regsim.views.sections import Section
from regsim.views.verdicts import headline
from regsim.views.wording import figure, listed, paragraphs, share_text, sides_text
from regsim.web.charts import CHARTS, drawn
from regsim.web.echarts import as_json, key_of
from regsim.web.session import Session

READERS_HELP = (
    "Readers judge each drug from its published trials, whatever you decide. "
    + " ".join(
        f"{term[0].upper()}{term[1:]}: {GLOSSARY[term]}"
        for term in ("false convictions", "missed drugs", "Brier score")
    )
)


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


def _panels(session: Session) -> Iterator[dict[str, Any]]:
    for name, option in drawn(session).items():
        words = {"name": name, "heading": CHARTS[name].heading, "help": CHARTS[name].help}
        # As text, a chart that has not changed is quick to tell from one that has.
        yield words | {"option": as_json(option), "key": key_of(option)}
    if session.scenario.readers:
        # The template escapes what is put into it.
        html = TEMPLATES.get_template("section.html").render(section=_readers(session))
        yield {"name": "readers", "heading": READERS_TITLE, "help": READERS_HELP, "html": html}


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
