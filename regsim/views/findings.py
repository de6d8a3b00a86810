"""What a run, a comparison or a sweep found, in the sentences that its folder keeps."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from regsim.game.solution import Solution
from regsim.game.verdict import Gain
from regsim.results.pooling import pooled, varied_keys
from regsim.scenario.files import settings_text
from regsim.scenario.policies import Thresholds
from regsim.views.verdicts import THE_BAN, THE_PENALTY, answer, earns, size_of
from regsim.views.wording import amount, asks, count, listed, share_text

if TYPE_CHECKING:  # they load Mesa, which an exact sweep does without
    from regsim.market.paired import PairedMarkets
    from regsim.market.tally import Tally

SWEPT_GAINS = {
    "ban_gain": THE_BAN,
    "penalty_gain": THE_PENALTY,
    "design_gain": "knowing the design, on top of a schedule,",
}


def run_findings(tally: "Tally", last_announcements: list[Thresholds]) -> list[str]:
    scenario, means = tally.scenario, tally.overall
    utility, false_approvals, power = means["utility"], means["false_approval_rate"], means["power"]
    who = "the regulator earns" if len(scenario.regulators) == 1 else "the regulators together earn"
    findings = [
        f"Over {count(utility.count, 'drug')} in {count(scenario.rounds, 'round')}, {who} "
        f"{amount(utility.value, utility.se)} per drug."
    ]
    if false_approvals.count and power.count:
        findings.append(
            f"Of the drugs that work, {share_text(power.value, power.se)} are approved, and of the "
            f"useless ones {share_text(false_approvals.value, false_approvals.se)}."
        )
    for regulator, thresholds in zip(scenario.regulators, last_announcements, strict=True):
        who = "the regulator" if regulator.name == "regulator" else regulator.name
        policy = dict(zip(scenario.designs, thresholds, strict=True))
        findings.append(f"In the last round {who} {asks(policy)}.")
    return findings


def comparison_findings(solution: Solution, markets: "PairedMarkets") -> list[str]:
    if not solution.set_aside:
        return solution.verdict.sentences
    return [
        _as_played(markets, "ban", "naive", THE_BAN),
        _as_played(markets, "optimal", "uniform", THE_PENALTY),
        f"There is no exact utility to compare, because the solution sets aside "
        f"{listed(solution.set_aside)}. `solve` gives the verdict for that simpler game.",
    ]


def _as_played(markets: "PairedMarkets", one: str, other: str, subject: str) -> str:
    mean = markets.gains[one, other]
    gain = Gain.of(mean.value, mean.se if mean.count > 1 else math.inf, 0.0)
    how = "" if gain.answer == "no difference" else f": {one} {earns(gain, other)}"
    return f"As played, {subject} {answer(gain)}{how}."


def sweep_findings(points: pd.DataFrame) -> list[str]:
    table, sentences = pooled(points), []
    done = table.dropna(subset="naive")
    # As in `solve`, a gain counts if the search could resolve it.
    tolerance = 1e-12 if "proven" in points and points.proven.all() else 1e-7
    for name, subject in SWEPT_GAINS.items():
        if name not in done or done[name].isna().all():
            continue
        pairs = zip(done[name], done[f"{name}_se"].fillna(np.inf), strict=True)
        answers = [Gain.of(value, se, tolerance).answer for value, se in pairs]
        where = f"{answers.count('pays'):,} of {count(len(done), 'point')}"
        sentence = f"{subject.capitalize()} pays at {where}"
        if losses := answers.count("loses"):
            sentence += f", and loses at {losses:,}"
        if "pays" in answers:
            best = done.loc[[done[name].idxmax()]].to_dict("records")[0]
            most = size_of(Gain(best[name], best[f"{name}_se"], "pays"))
            sentence += (
                f". It gains most, {most} per drug, at {settings_text(best, varied_keys(points))}"
            )
        sentences.append(f"{sentence}.")
    if len(failed := points.dropna(subset="error")):
        first = failed.to_dict("records")[0]
        sentences.append(
            f"{count(failed.point.nunique(), 'point')} failed; the full table's column `error` "
            f"says why. At {settings_text(first, varied_keys(points))}: {first['error']}"
        )
    return sentences


def sweep_caveats(points: pd.DataFrame) -> list[str]:
    notes = []
    if points.utility_se.max() > 0:
        notes.append(
            "Figures with ± are simulated. A gain counts if it exceeds two standard errors."
        )
    if "proven" in points and not points.proven.dropna().all():
        searched = count(points[points.proven.eq(False)].point.nunique(), "point")
        notes.append(f"At {searched} the optimum comes from a numerical search, not a proof.")
    if ignored := [text for text in points.get("set_aside", pd.Series()).dropna().unique() if text]:
        notes.append(
            f"The solutions set aside {listed(dict.fromkeys('; '.join(ignored).split('; ')))}."
        )
    return notes
