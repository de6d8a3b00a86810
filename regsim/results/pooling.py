"""What a sweep's table adds up to."""

import numpy as np
import pandas as pd

from regsim.game.verdict import Gain
from regsim.scenario.regulators import NAMED_POLICIES
from regsim.views.wording import count, listed, settings_text


def varied_keys(points: pd.DataFrame) -> list[str]:
    """The columns of a sweep's table that hold what was varied."""
    columns = list(points.columns)
    return columns[columns.index("point") + 1 : columns.index("replicate")]


def pooled(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each point of a sweep, with replicates averaged.

    It has each policy's true utility, `ban_gain` (ban − naive) and `penalty_gain` (optimal −
    uniform), each with its standard error.
    """
    facts = [name for name in ("condition_margin", "mechanism") if name in points]
    table = points.groupby("point")[varied_keys(points) + facts].first()
    played = set(points.policy)
    policies = [*NAMED_POLICIES, *(name for name in ("informed", "own") if name in played)]
    sources = {policy: (policy, "true_utility") for policy in policies}
    sources |= {"ban_gain": ("ban", "gain"), "penalty_gain": ("optimal", "gain_over_uniform")}
    for name, (policy, column) in sources.items():
        rows = points[points.policy == policy]
        table[name] = rows[column].groupby(rows.point).mean()
        variances = (rows[f"{column}_se"] ** 2).groupby(rows.point)
        table[f"{name}_se"] = np.sqrt(variances.mean() / variances.size())
    return table.reset_index()


def findings(points: pd.DataFrame) -> list[str]:
    table, sentences = pooled(points), []
    done = table.dropna(subset="naive")
    # As in `solve`, a gain counts if the search could resolve it.
    tolerance = 1e-12 if "proven" in points and points.proven.all() else 1e-7
    subjects = {"ban_gain": "The ban", "penalty_gain": "Treating designs differently"}
    for name, subject in subjects.items() if len(done) else ():
        pairs = zip(done[name], done[f"{name}_se"].fillna(np.inf), strict=True)
        answers = [Gain.of(value, se, tolerance).answer for value, se in pairs]
        sentence = f"{subject} pays at {answers.count('pays'):,} of {count(len(done), 'point')}"
        if losses := answers.count("loses"):
            sentence += f", and loses at {losses:,}"
        if "pays" in answers:
            best = done.loc[[done[name].idxmax()]].to_dict("records")[0]
            most = Gain(best[name], best[f"{name}_se"], "pays")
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


def caveats(points: pd.DataFrame) -> list[str]:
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
