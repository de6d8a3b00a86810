"""The tables of policies that `solve` and `compare` share."""

from collections.abc import Mapping
from typing import Any

from regsim.game.outcome import Meaning, Outcome
from regsim.views.sections import Row, Section, without_repeats
from regsim.views.wording import (
    amount,
    figure_in,
    interval_text,
    is_ban,
    percent,
    share_in,
    threshold_text,
)


def threshold_rows(
    policy: str, solved: Outcome, played: dict[str, dict[str, float]] | None = None
) -> list[Row]:
    """A row for each design, and for wherever else sponsors go. `played` replaces responses."""
    responses = played or solved.responses
    elsewhere = (place for shares in responses.values() for place in shares)
    rows = []
    for design in dict.fromkeys([*solved.thresholds, *elsewhere]):
        threshold, meaning = solved.thresholds.get(design), solved.meanings.get(design)
        above = meaning.same_for[0] if meaning and meaning.same_for else 0.0
        choosers = [
            group if shares[design] > 0.9995 else f"{group} ({percent(shares[design])})"
            for group, shares in responses.items()
            if shares.get(design, 0) >= 0.0005
        ]
        rows.append(
            {
                "policy": policy,
                "design": design,
                "threshold": "" if threshold is None else threshold_text(threshold, above),
                "chosen_by": ", ".join(choosers),
                "meaning": "banned" if threshold and is_ban(threshold) else _meaning(meaning),
                "sizes": _sizes(solved.sizes.get(design, {})),
            }
        )
    return rows


def _sizes(shares: dict[int, float]) -> str:
    """Of all drugs, where the design offers a choice of sizes."""
    if len(shares) < 2:
        return ""
    return ", ".join(f"{n:,} ({percent(share)})" for n, share in shares.items() if share >= 0.0005)


def _meaning(meaning: Meaning | None) -> str:
    if meaning is None:
        return ""
    if meaning.same_for and meaning.same_for[1] == float("inf"):
        return "out of reach"
    same = meaning.same_for and f"same for {interval_text(*meaning.same_for)}"
    return "; ".join(filter(None, (meaning.needs, same)))


def announcements(rows: list[Row]) -> Section:
    rows = [{key.replace("_", " "): text for key, text in row.items()} for row in rows]
    title = "What is announced, and who chooses which design"
    key = "A plain number is the likelihood ratio that a trial needs for approval."
    if any("same for" in row["meaning"] for row in rows):
        key += ' "Same for" gives the range of ratios that would approve the very same trials.'
    return Section(title, without_repeats(rows, "policy"), [key], labels=6)


def rates(row: Mapping[Any, Any]) -> Row:
    """The columns that every table of outcomes has. A folder of format 1 lacks the last two."""
    found = {
        "false approvals": share_in(row, "false_approval_rate"),
        "power": share_in(row, "power"),
        "patients": figure_in(row, "patients", decimals=1),
    }
    if "profit" in row:
        found["useless if approved"] = share_in(row, "false_discovery_rate")
        found["profit"] = amount(row["profit"], row["profit_se"])
    return found
