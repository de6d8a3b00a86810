"""Refuse rows that would count data twice: totals, means, and a patient's further visits.

Each function takes the rows that would be used, and the names of the columns that are read.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from regsim.assessment.files import NUMBER, text_of, tidy
from regsim.errors import InputError
from regsim.trials.arrays import Floats

SUMMARY = (
    r"(?:(?:grand|sub)[ -]?)?total[es]?|sums?|means?|averages?|avg|median|overall|pooled|combined"
    r"|sd|st(?:andar)?d?\.? ?dev(?:iation)?|variance"
    r"|gesamt|(?:zwischen)?summe|mittelwert|moyenne|somme|promedio|totaal|gemiddelde"
)
# "Total (all sites)", and "Leeds Total" as a spreadsheet writes it.
SUMMARY_LABEL = rf"(?i:(?:{SUMMARY})\.?(?:[\s:(=].*)?|.*\s(?:{SUMMARY})[:.]?)"
# These could be names or categories, except in a column of numbers.
SHORT_LABEL = r"(?i:(?:n|count|all|min(?:imum)?|max(?:imum)?|sem?|std|var|range)[:.]?)"
# A grade, a treatment, or stable disease.
CATEGORY = r"(?i:.*\b(?:average|combined|sd))"
LABELS_WITHIN = 5  # columns from the left
FOOTER_WITHIN = 5  # rows from the end

# Names of columns, without spaces or punctuation.
PATIENT = r"u?(?:patient|pat|pt|subject|subj|participant|person)(?:id|no|nr|num|number|code)?|mrn"
RECORD = r"p?id|(?:record|study|case)(?:id|no|number)"
SITE = r"(?:site|centre|center|hospital|clinic|study|trial)(?:id|no|number|name)?"
VISIT = r"redcapeventname|a?visit(?:n|no|num|number)?|timepoint"


def _named(rows: pd.DataFrame, pattern: str, read: Sequence[str]) -> list[int]:
    """The places of the columns with such a name, other than those that are read."""
    return [
        place
        for place, name in enumerate(map(tidy, rows.columns))
        if re.fullmatch(pattern, re.sub(r"[\W_]", "", name)) and name not in map(tidy, read)
    ]


def _all_numbers(cells: Any) -> bool:
    filled = text_of(cells).loc[lambda text: text != ""]
    return len(filled) > 0 and bool(filled.str.replace(",", ".").str.fullmatch(NUMBER).all())


def refuse_labelled_summaries(rows: pd.DataFrame, read: Sequence[str]) -> None:
    """A word such as "Total" labels a row if it comes first, or stands among ids or numbers."""
    identifiers = _named(rows, f"{PATIENT}|{RECORD}", read)
    nothing_before = np.ones(len(rows), bool)
    for place, (name, cells) in enumerate(rows.items()):
        if place >= LABELS_WITHIN and place not in identifiers:
            continue
        if pd.api.types.is_numeric_dtype(cells) or tidy(name) in map(tidy, read):
            nothing_before &= cells.isna().to_numpy()
            continue
        text = text_of(cells)
        comes_first = nothing_before.copy()
        nothing_before &= (text == "").to_numpy(bool)
        if text.str.isdigit().all():
            continue
        labelled = text.str.fullmatch(SUMMARY_LABEL).to_numpy(bool)
        short = text.str.fullmatch(SHORT_LABEL).to_numpy(bool)
        if not (labelled | short).any():
            continue
        others = text[~labelled & ~short]
        if _all_numbers(others):
            labelled = labelled | (short & comes_first)
        elif place not in identifiers:
            labelled = labelled & comes_first
            if others[others != ""].duplicated().any():
                labelled &= ~(text.duplicated(keep=False) & text.str.fullmatch(CATEGORY)).to_numpy()
        if labelled.any():
            row, label = text.index[labelled.argmax()], text.iloc[labelled.argmax()]
            raise InputError(
                f"row {row} is labelled {label!r}, so it sums up other rows; remove every such "
                "row, or if it is data, rename it"
            )


def _stands_apart(rows: pd.DataFrame, index: int) -> bool:
    """Whether a row has a summary's label, or lacks a number or name that those above all have."""
    for _, cells in rows.iloc[: index + 1].items():
        text = text_of(cells.iloc[-1000:])
        above, own = text.iloc[:-1], text.iloc[-1:]
        if own.str.fullmatch(SUMMARY_LABEL).all() and not (above == own.iloc[0]).any():
            return True
        if (above != "").all() and (own == "").all():
            return True
        if (above != "").all() and _all_numbers(above) and not _all_numbers(own):
            return True
    return False


def refuse_total_of_trials(rows: pd.DataFrame, counts: Floats) -> None:
    """`counts` is by [column][row]. A total closes the rows above it, or heads all the others."""
    arms, trials = len(counts) // 2, np.arange(counts.shape[1])
    closing = (2 * counts == counts.cumsum(axis=1)).all(axis=0)
    heading = (trials == 0) & (2 * counts[:, 0] == counts.sum(axis=1)).all()
    for index in np.flatnonzero(closing | heading).tolist():
        summed = counts[:, :index] if index else counts[:, 1:]
        if summed.shape[1] < 2:
            continue
        # One arm of a trial can equal the sum of two others, or of a few of one size, by chance.
        irregular = summed.shape[1] >= 3 and np.ptp(summed[1]) > 0
        if arms == 2 or irregular or summed.shape[1] >= 5 or (index and _stands_apart(rows, index)):
            side = "above" if index else "below"
            raise InputError(f"row {rows.index[index]} is the total of the rows {side}; remove it")


def refuse_pooled_estimate(rows: pd.DataFrame, estimates: Floats, sizes: Floats) -> None:
    """A forest plot ends with a row of all the patients, near the mean of the estimates."""
    totals = (2 * sizes == sizes.cumsum()) & (sizes > 0) & (np.arange(len(sizes)) >= 2)
    for index in np.flatnonzero(totals).tolist():
        above = estimates[:index]
        distance = abs(estimates[index] - np.average(above, weights=sizes[:index]))
        if distance <= np.ptp(above) / 10 or _stands_apart(rows, index):
            raise InputError(f"row {rows.index[index]} pools the rows above; remove it")


def refuse_footer_of_patients(rows: pd.DataFrame, values: Floats) -> None:
    """`values` is by [column][row]. A patient may equal the mean, so a second sign is needed."""
    for index in range(max(len(rows) - FOOTER_WITHIN, 3), len(rows)):
        above, own = values[:, :index], values[:, index]
        if np.allclose(own, above.sum(axis=1), rtol=1e-9, atol=0):
            what = "total"
            unlike_a_patient = bool((abs(own) > 3 * abs(above).max(axis=1)).any())
        elif _is_finer_mean(own, above):
            what, unlike_a_patient = "mean", True
        elif np.allclose(own, above.mean(axis=1), rtol=1e-9, atol=0):
            what, unlike_a_patient = "mean", False
        else:
            continue
        if unlike_a_patient or _stands_apart(rows, index):
            raise InputError(f"row {rows.index[index]} is the {what} of the rows above; remove it")


def _is_finer_mean(own: Floats, above: Floats) -> bool:
    """Whether these are the means, rounded to more decimals than any of the values has."""
    decimals = next((d for d in range(9) if (own.round(d) == own).all()), 9)
    if decimals == 0 or (abs(own - above.mean(axis=1)) > 0.51 * 10.0**-decimals).any():
        return False
    # Half points, as in 3.5, are scored often enough.
    return bool((above.round(decimals - 1) == above).all() and (2 * own % 1).any())


def refuse_repeated_patients(rows: pd.DataFrame, read: Sequence[str]) -> None:
    """Each site may number its own patients."""
    places = _named(rows, PATIENT, read) or _named(rows, RECORD, read)
    visits = _named(rows, VISIT, read)
    if not places and visits and 0 not in visits + _named(rows, SITE, read):
        # Whatever its name, a first column that has each visit once names the patients.
        each_once = not rows.iloc[:, [0, *visits]].duplicated().any()
        if each_once and tidy(rows.columns[0]) not in map(tidy, read):
            places = [0]
    if not places or rows.iloc[:, places[0]].is_unique:
        return
    keys = pd.DataFrame({p: text_of(rows.iloc[:, p]) for p in places + _named(rows, SITE, read)})
    keys = keys[(keys[places[0]] != "").to_numpy(bool)]
    repeated = keys.duplicated().to_numpy()
    # With so few values, the column holds a category, or the trial has one patient.
    if not repeated.any() or keys[places[0]].nunique() <= 2:
        return
    again = keys.iloc[repeated.argmax()]
    first = (keys == again).all(axis=1).idxmax()
    name = str(rows.columns[places[0]]).strip()
    raise InputError(
        f"rows {first} and {again.name} both have {name} {again.iloc[0]!r}, and each row counts as "
        f"a patient; keep one row for each, or if they are different patients, drop {name}"
    )
