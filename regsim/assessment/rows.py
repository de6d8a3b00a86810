"""From a table's rows to samples. Every row that is left out is counted."""

from os import PathLike
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from regsim.assessment import screening
from regsim.assessment.columns import CODES, Column
from regsim.assessment.files import check_length, filled_rows, read_table, text_of, tidy
from regsim.assessment.findings import Names
from regsim.assessment.published import Estimates, Published
from regsim.assessment.reading import Reading
from regsim.assessment.samples import MOST_ROWS, Samples, as_list, paired_differences
from regsim.assessment.setting import Setting
from regsim.errors import InputError, naming
from regsim.trials.arrays import Bools, Floats
from regsim.trials.schema import Model

MOST_TRIALS = 10_000
FORMS = ["outcome", "paired", "counts", "estimates"]
ONLY_WITH_OUTCOME = ["event", "arm", "treated", "control"]
SERIES_COLUMNS = [
    ("counts", ("successes", "n")),
    ("estimates", ("estimate", "se", "n")),
    ("estimates", ("estimate", "low", "high", "n")),
    ("estimates", ("estimate", "lower", "upper", "n")),
]


class Layout(Model):
    """Which columns hold what."""

    outcome: str | None = None
    event: Any = None
    arm: str | None = None
    treated: Any = None
    control: Any = None
    paired: Annotated[tuple[str, ...], Field(min_length=2, max_length=2)] | None = None
    counts: tuple[str, ...] | None = None
    estimates: tuple[str, ...] | None = None
    sheet: str | None = None
    missing: Annotated[tuple[Any, ...], BeforeValidator(as_list)] = ()
    in_order: bool = False

    @model_validator(mode="after")
    def _one_reading(self) -> Self:
        chosen = [form for form in FORMS if getattr(self, form) is not None]
        if len(chosen) != 1:
            raise InputError(
                "say which columns to read, with one of outcome, paired, counts and estimates"
            )
        for key in ONLY_WITH_OUTCOME:
            if self.outcome is None and getattr(self, key) is not None:
                raise InputError(f"{key} does not go with {chosen[0]}")
        if self.arm is None and (self.treated, self.control) != (None, None):
            raise InputError("treated and control are labels, so they need the column `arm`")
        if self.counts is not None and len(self.counts) not in (2, 4):
            raise InputError("counts: name the events and the size, for one arm or for two")
        if self.estimates is not None and len(self.estimates) not in (3, 4):
            raise InputError("estimates: name the estimate, its se or its interval's ends, then n")
        if len({tidy(name) for name in self.columns}) < len(self.columns):
            raise InputError(f"a column is named twice among {', '.join(self.columns)}")
        return self

    @property
    def columns(self) -> list[str]:
        named = self.outcome, self.arm, *(self.paired or ()), *(self.of_trials or ())
        return [name for name in named if name is not None]

    @property
    def of_trials(self) -> tuple[str, ...] | None:
        """The columns of a series."""
        return self.counts or self.estimates


def read_rows(data: Any, given: dict[str, Any], setting: Setting) -> Reading:
    """`given` holds the keys of a `Layout`."""
    if isinstance(data, pd.DataFrame):
        data = _with_intervals_split(data)
        if not given.keys() & FORMS:
            given = _implied_layout([tidy(name) for name in data.columns]) | given
    elif not isinstance(data, str | PathLike):
        raise InputError(
            f"data: should be a summary, a DataFrame or a file, not {type(data).__name__}"
        )
    layout = Layout.parse(given)
    if layout.counts:
        setting.expect(yes_or_no=True)
    if not isinstance(data, pd.DataFrame):
        data = read_table(data, layout.columns, layout.sheet)
    check_length(len(data), MOST_TRIALS if layout.of_trials else MOST_ROWS)
    if layout.counts:
        return _counts(data, layout)
    if layout.estimates:
        return _estimates(data, layout)
    return _patients(data, layout, setting)


def _with_intervals_split(table: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame made of summaries holds each interval as a pair."""
    if "interval" not in table.columns:
        return table
    pairs = [as_list(cell) for cell in table["interval"]]
    if any(len(pair) != 2 for pair in pairs):
        return table
    lows, highs = [low for low, _ in pairs], [high for _, high in pairs]
    return table.assign(low=lows, high=highs).drop(columns="interval")


def _implied_layout(names: list[str]) -> dict[str, Any]:
    """A DataFrame needs no layout if it has one column, or columns named after their roles."""
    if len(names) == 1:
        return {"outcome": names[0]}
    if "outcome" in names:
        return {role: role for role in ("outcome", "arm") if role in names}
    for form, columns in SERIES_COLUMNS:
        if set(columns) <= set(names):
            return {form: columns}
    return {}


def _only(table: pd.DataFrame, rows: Bools) -> pd.DataFrame:
    return table if rows.all() else table[rows]


def _filled(table: pd.DataFrame, suspects: Bools) -> Bools:
    """The suspects that are rows of data, and not blank lines."""
    filled = suspects.copy()
    filled[suspects] = filled_rows(table[suspects])
    if table.shape[1] == 1:  # here a blank line is a missing value, unless it ends the file
        return suspects & (np.cumsum((filled | ~suspects)[::-1])[::-1] > 0)
    return filled


def _patients(table: pd.DataFrame, layout: Layout, setting: Setting) -> Reading:
    members = np.ones((1, len(table)), bool)
    left_out = {}
    arms: tuple[str, ...] = ()
    if layout.arm is not None:
        arm = Column(table, layout.arm, "arm")
        arms = _arms(arm, layout)
        members = np.array([arm.rows_with(label) for label in arms])
        left_out["no arm"] = _filled(table, arm.unlabelled).sum()
        left_out["another arm"] = (~members.any(axis=0) & ~arm.unlabelled).sum()
    compared = np.logical_or.reduce(members)
    found = _values(_only(table, compared), layout, setting.yes_or_no)
    used = compared.copy()
    used[compared] = complete = ~np.isnan(found).any(axis=0)
    left_out["no outcome"] = _filled(table, compared & ~used).sum()
    rows, values, members = _only(table, used), found[:, complete], members[:, used]
    if not members.any(axis=1).all():
        raise InputError(f"data: no row {'of one arm ' if layout.arm else ''}has an outcome")

    screening.refuse_labelled_summaries(rows, layout.columns)
    screening.refuse_repeated_patients(rows, layout.columns)
    if not setting.yes_or_no:
        screening.refuse_footer_of_patients(rows, values)
    if not setting.declares_outcome:
        _refuse_two_codes(values, layout)
    outcomes = paired_differences(*values) if layout.paired else values[0]
    samples = Samples.of_patients(outcomes, members, layout.in_order)
    outcome = " − ".join(layout.paired) if layout.paired else layout.outcome
    names = Names(outcome, None if layout.event is None else str(layout.event), arms)
    return Reading(samples, names, left_out={why: int(n) for why, n in left_out.items() if n})


def _values(table: pd.DataFrame, layout: Layout, yes_or_no: bool) -> Floats:
    """By [column][row]: the outcome, or the two that are paired."""
    if layout.paired:
        if yes_or_no:
            raise InputError("paired: differences need a normal endpoint, not rates")
        pair = [Column(table, name, "paired", layout.missing) for name in layout.paired]
        return np.array([column.numbers() for column in pair])
    column = Column(table, layout.outcome or "", "outcome", layout.missing)
    if layout.event is not None and not yes_or_no:
        raise InputError("event: counting events needs rates as null and alternative")
    return np.array([column.events(layout.event) if yes_or_no else column.numbers()])


def _refuse_two_codes(values: Floats, layout: Layout) -> None:
    """Yes and no are often coded 1 and 2, and a t test does not suit them."""
    low, high = values.min(), values.max()
    if not np.isin(values, (low, high)).all() or low % 1 or high % 1:
        return
    if {low, high} <= {0, 1}:
        held, event = "0 and 1", ""
    elif low < high and values.shape[1] > 4:
        held, event = f"{low:g} and {high:g}", ", with --event for the code to count"
    else:
        return
    if layout.paired:
        raise InputError(
            f"paired: these columns hold only {held}, and pairs of yes and no are not assessed; "
            "give --sd unknown for a t test"
        )
    raise InputError(
        f"outcome: {layout.outcome} holds only {held}; give rates as --null and --alternative"
        f"{event}, or --sd unknown for a t test"
    )


def _arms(arm: Column, layout: Layout) -> tuple[str, str]:
    if layout.treated is None and "treated" in arm.labels:
        layout = layout.but(treated="treated")
    if layout.treated is None:
        raise InputError(f"treated: say which arm got the new drug; found {arm.listing()}")
    treated = arm.label(layout.treated, "treated")
    if layout.control is None:
        others = [label for label in arm.labels if label != treated]
        if len(others) != 1:
            raise InputError(f"control: say which arm is the control; found {arm.listing()}")
        control = others[0]
    else:
        control = arm.label(layout.control, "control")
    if control == treated:
        raise InputError(f"control: {layout.control!r} is the treated arm")
    return treated, control


def _counts(table: pd.DataFrame, layout: Layout) -> Reading:
    columns = [Column(table, name, "counts", layout.missing) for name in layout.columns]
    counts = np.array([column.counts() for column in columns])
    for column, events, n in zip(columns[::2], counts[::2], counts[1::2], strict=True):
        # Sizes vary too much for a code to stand out, unless it fills both cells.
        column.refuse_codes((events == n) & (n >= 99) & np.isin(n, CODES))
    rows, counts, left_out = _complete(table, counts, "a missing count", "all its counts")
    events, n = counts[::2], counts[1::2]
    faults = {
        "has more events than patients; counts takes events, then size": events > n,
        f"needs 1 to {MOST_ROWS:,} patients in each arm": (n < 1) | (n > MOST_ROWS),
    }
    for cause, faulty in faults.items():
        if faulty.any():
            raise InputError(f"row {rows.index[int(faulty.any(axis=0).argmax())]} {cause}")
    screening.refuse_total_of_trials(rows, counts)
    screening.refuse_labelled_summaries(rows, layout.columns)
    names = Names(" against ".join(layout.columns[::2]), trials=_trial_names(rows, layout))
    return Reading(Samples.of_counts(n, events), names, left_out, is_series=True)


def _estimates(table: pd.DataFrame, layout: Layout) -> Reading:
    *measures, size = (Column(table, name, "estimates", layout.missing) for name in layout.columns)
    values = np.array([*(column.numbers() for column in measures), size.counts()])
    needed = "an estimate, its uncertainty and its size"
    rows, values, left_out = _complete(table, values, "a missing value", needed)
    screening.refuse_labelled_summaries(rows, layout.columns)
    screening.refuse_pooled_estimate(rows, values[0], values[-1])
    places, trials = [f"row {index}" for index in rows.index], []
    for place, (estimate, *spread, n) in zip(places, values.T.tolist(), strict=True):
        uncertainty = {"se": spread[0]} if len(spread) == 1 else {"interval": spread}
        with naming(place):
            trials.append(Published.parse({"n": int(n), "estimate": estimate} | uncertainty))
    names = Names(layout.columns[0], trials=_trial_names(rows, layout))
    return Reading(Estimates(trials, places), names, left_out, is_series=True)


def _complete(
    table: pd.DataFrame, values: Floats, gap: str, needed: str
) -> tuple[pd.DataFrame, Floats, dict[str, int]]:
    """The trials that lack no value, their values by [column][row], and the count of the others."""
    missing = np.isnan(values).sum(axis=0) > 0
    if missing.all():
        raise InputError(f"data: no row has {needed}")
    gaps = int(_filled(table, missing).sum())
    return table[~missing], values[:, ~missing], {gap: gaps} if gaps else {}


def _trial_names(rows: pd.DataFrame, layout: Layout) -> tuple[str, ...]:
    """From the first column of words that is not read."""
    for name, cells in rows.items():
        if tidy(name) not in map(tidy, layout.columns):
            text = text_of(cells)
            if text.str.contains(r"[^\d\s.,+-]").all():
                return tuple(" ".join(each.split())[:60] for each in text)
    return ()
