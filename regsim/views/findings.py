"""What a run, a comparison or a sweep found, in the sentences that its folder keeps."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from regsim.game.solution import Solution
from regsim.game.verdict import Gain
from regsim.results.pooling import policies_in, pooled, slices, varied_keys
from regsim.scenario.files import settings_text, value_text
from regsim.scenario.scenario import Scenario
from regsim.views.verdicts import THE_BAN, THE_PENALTY, answer, earns
from regsim.views.wording import amount, asks, count, listed, share_text

if TYPE_CHECKING:  # they load Mesa, which an exact sweep does without
    from regsim.market.paired import PairedMarkets
    from regsim.market.rounds import Round
    from regsim.market.tally import Tally

MOST_NAMED = 3  # points of a sweep, in one sentence
SWEPT_GAINS = {
    "ban_gain": THE_BAN,
    "penalty_gain": THE_PENALTY,
    "design_gain": "knowing the design, on top of a schedule,",
}


def run_findings(tally: "Tally", last: "Round") -> list[str]:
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
    if scenario.firms_can_close:
        firms = zip(tally.group_names, last.census.firms.tolist(), strict=False)
        left = listed(f"{number:,} {group}" for group, number in firms)
        closed = count(tally.closures, "firm")
        findings.append(f"{closed} closed and {tally.entries:,} entered, which leaves {left}.")
    for index, thresholds in last.announcements.items():
        regulator = last.game.scenario.regulators[index]
        who = "the regulator" if regulator.name == "regulator" else regulator.name
        policy = dict(zip(scenario.designs, thresholds, strict=True))
        findings.append(f"In the last round {who} {asks(policy)}.")
    return findings


def market_caveats(scenario: Scenario, by_hand: bool = False) -> list[str]:
    caveats = []
    if scenario.firms_can_close:
        caveats.append(
            "Which firms survive is partly chance, and the standard errors leave that out. To "
            "include it, use the replicates of a sweep."
        )
    if scenario.firms_can_close and scenario.market.turnover is None:
        caveats.append("The drugs that a closed firm would have brought count as getting no trial.")
    if by_hand:
        caveats.append("The saved scenario leaves out any change that was made to the agents.")
    return caveats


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
    done, sentences = pooled(points).dropna(subset="naive"), []
    # As in `solve`, a gain counts if the search could resolve it.
    tolerance = 1e-12 if "proven" in points and points.proven.all() else 1e-7
    idle = _idle_keys(done, varied_keys(points), policies_in(points), tolerance)
    keys = [key for key in varied_keys(points) if key not in idle]
    for name, subject in SWEPT_GAINS.items():
        if name in done and done[name].notna().any():
            sentences.append(" ".join(_on_a_gain(done, name, subject, keys, tolerance)))
    if idle:
        sentences.append(f"Varying {listed(idle)} changes no policy's utility.")
    if len(failed := points.dropna(subset="error")):
        first = failed.to_dict("records")[0]
        sentences.append(
            f"{count(failed.point.nunique(), 'point')} failed; the full table's column `error` "
            f"says why. At {settings_text(first, varied_keys(points))}: {first['error']}"
        )
    return sentences


def _idle_keys(
    done: pd.DataFrame, keys: list[str], policies: list[str], tolerance: float
) -> list[str]:
    """Those whose values all give the same utilities, whatever the other keys are."""
    idle = []
    for key in keys:
        others = [done[other] for other in keys if other != key] or [pd.Series(0, done.index)]
        groups = done.groupby(others, dropna=False, observed=True)[policies]
        spread = (groups.max() - groups.min()).to_numpy().max(initial=0)
        if groups.ngroups < len(done) and spread <= tolerance:
            idle.append(key)
    return idle


def _on_a_gain(
    done: pd.DataFrame, name: str, subject: str, keys: list[str], tolerance: float
) -> Iterator[str]:
    done = done.dropna(subset=name)
    pairs = zip(done[name], done[f"{name}_se"].fillna(np.inf), strict=True)
    answers = np.array([Gain.of(value, se, tolerance).answer for value, se in pairs])
    paying, losing = done[answers == "pays"], done[answers == "loses"]
    losses = f", and loses at {len(losing):,}" if len(losing) else ""
    yield f"{subject.capitalize()} pays at {len(paying):,} of {count(len(done), 'point')}{losses}."
    for verb, part in (("gains", paying), ("loses", losing)):
        if part.empty:
            continue
        sizes = part[name].abs()
        most, se = sizes.max(), part[f"{name}_se"][sizes.idxmax()]
        tied = part[sizes >= most - max(2 * se, tolerance)]
        where = _where(tied, done, keys)
        if len(tied) == len(done):
            yield f"It {verb} {amount(most, se)} per drug {where}."
        else:
            within = " or within two standard errors of that" if se and len(tied) > 1 else ""
            yield f"It {verb} most, {amount(most, se)} per drug{within}, {where}."
        if verb == "loses" and len(tied) < len(part):
            yield f"It loses {_where(part, done, keys)}."


def _where(part: pd.DataFrame, done: pd.DataFrame, keys: list[str]) -> str:
    """Some of a sweep's points, by the values that set them apart from the others."""
    if len(part) == len(done):
        return "at every point"
    narrowed = [key for key in keys if part[key].nunique() < done[key].nunique()]
    alike = done
    for key in narrowed:
        alike = alike[alike[key].isin(part[key])]
    values = listed(_values(part[key], done[key]) for key in narrowed) if narrowed else ""
    if len(alike) == len(part):
        return f"where {values}"
    if len(part) <= MOST_NAMED:
        return f"at {'; and at '.join(slices(part, keys))}"
    if narrowed:
        return f"at {len(part):,} of the {len(alike):,} points where {values}"
    commonest = []
    for key in keys:
        here = part[key].value_counts(sort=False)
        at = f"{here.max():,} of {done[key].isin([here.idxmax()]).sum():,}"
        commonest.append(f"where {key} is {value_text(here.idxmax())} ({at})")
    return f"at {len(part):,} points, most often {listed(commonest)}"


def _values(some: "pd.Series[Any]", every: "pd.Series[Any]") -> str:
    values = some.drop_duplicates()
    if len(values) > 2 and values.dtype.kind in "iuf":
        low, high = values.min(), values.max()
        if every[every.between(low, high)].isin(values).all():
            return f"{some.name} is {value_text(low)} to {value_text(high)}"
    if len(values) > 2 * MOST_NAMED:
        return f"{some.name} has one of {len(values):,} values"
    return f"{some.name} is {' or '.join(map(value_text, values))}"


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
