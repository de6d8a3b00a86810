"""From a table's rows to samples. Every row that is left out is counted."""

from os import PathLike
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from regsim.assessment.columns import Column
from regsim.assessment.files import read_table, tidy
from regsim.assessment.samples import MOST_ROWS, Samples
from regsim.errors import InputError
from regsim.trials.arrays import Bools, Floats
from regsim.trials.schema import Model

MOST_TRIALS = 10_000
FOOTERS = ("total", "sum", "mean", "average", "median", "sd")


class Layout(Model):
    """Which columns hold what."""

    outcome: str | None = None
    event: Any = None
    arm: str | None = None
    treated: Any = None
    control: Any = None
    paired: Annotated[tuple[str, ...], Field(min_length=2, max_length=2)] | None = None
    counts: tuple[str, ...] | None = None
    sheet: str | None = None
    in_order: bool = False

    @model_validator(mode="after")
    def _one_reading(self) -> Self:
        given = [key for key, value in self if value is not None and value is not False]
        forms = {
            "outcome": "event arm treated control in_order",
            "paired": "in_order",
            "counts": "in_order",
        }
        chosen = [form for form in forms if form in given]
        if len(chosen) != 1:
            raise InputError("say which columns to read, with one of outcome, paired and counts")
        for key in given:
            if key not in (*chosen, "sheet", *forms[chosen[0]].split()):
                raise InputError(f"{key} does not go with {chosen[0]}")
        if self.arm is None and (self.treated, self.control) != (None, None):
            raise InputError("treated and control are labels, so they need the column `arm`")
        if self.counts is not None and len(self.counts) not in (2, 4):
            raise InputError("counts: name the events and the size, for one arm or for two")
        if len({tidy(name) for name in self.columns}) < len(self.columns):
            raise InputError(f"a column is named twice among {', '.join(self.columns)}")
        return self

    @property
    def columns(self) -> list[str]:
        named = self.outcome, self.arm, *(self.paired or ()), *(self.counts or ())
        return [name for name in named if name is not None]


class Reading(NamedTuple):
    samples: Samples
    left_out: dict[str, int]
    """The number of rows, by the reason why."""


def layout_of(data: Any, given: dict[str, Any]) -> Layout:
    """A DataFrame needs no layout if it has one column, or columns named after their roles."""
    if not isinstance(data, pd.DataFrame | str | PathLike):
        raise InputError(
            f"data: should be a summary, a DataFrame or a file, not {type(data).__name__}"
        )
    if isinstance(data, pd.DataFrame) and not given.keys() & {"outcome", "paired", "counts"}:
        names = [tidy(name) for name in data.columns]
        if "outcome" in names or len(names) == 1:
            given = {"outcome": "outcome" if "outcome" in names else names[0]} | given
            given = ({"arm": "arm"} if {"arm", "outcome"} <= set(names) else {}) | given
        elif {"successes", "n"} <= set(names):
            given = {"counts": ("successes", "n")} | given
    return Layout.parse(given)


def read_rows(
    data: "pd.DataFrame | str | PathLike[str]", layout: Layout, yes_or_no: bool, declared: bool
) -> Reading:
    """Unless the kind of outcome was `declared`, a column of 0 and 1 is not taken for a measure."""
    table = (
        data if isinstance(data, pd.DataFrame) else read_table(data, layout.columns, layout.sheet)
    )
    if len(table) > (limit := MOST_TRIALS if layout.counts else MOST_ROWS):
        raise InputError(f"data: at most {limit:,} rows can be read, not {len(table):,}")
    if layout.counts:
        return _series(table, layout.counts)
    outcomes = _outcomes(table, layout, yes_or_no)
    known = outcomes[~np.isnan(outcomes)]
    if layout.outcome and not declared and len(known) and np.isin(known, (0, 1)).all():
        raise InputError(
            f"outcome: {layout.outcome} holds only 0 and 1; give rates as --null and "
            "--alternative, or --sd unknown for a t test"
        )
    return _patients(table, layout, outcomes)


def _filled(table: pd.DataFrame, suspects: Bools) -> Bools:
    """The suspects that are rows of data, and not blank lines."""
    if table.shape[1] == 1:  # here a blank line is a missing value, unless it ends the file
        return suspects & (np.cumsum(~suspects[::-1])[::-1] > 0)
    cells = table[suspects].astype("string").fillna("")
    filled = suspects.copy()
    filled[suspects] = np.any([column.str.strip().ne("") for _, column in cells.items()], axis=0)
    return filled


def _patients(table: pd.DataFrame, layout: Layout, outcomes: Floats) -> Reading:
    members, missing = np.ones((1, len(table)), bool), np.isnan(outcomes)
    left_out = {}
    if layout.arm is not None:
        arm = Column(table, layout.arm, "arm")
        members = _arms(arm, layout)
        left_out["no arm"] = _filled(table, arm.unlabelled).sum()
        left_out["another arm"] = (~members.any(axis=0) & ~arm.unlabelled).sum()
    left_out["no outcome"] = _filled(table, missing & members.any(axis=0)).sum()
    used = members.any(axis=0) & ~missing
    if not members[:, used].any(axis=1).all():
        raise InputError(f"data: no row{' of one arm' * (len(members) > 1)} has an outcome")
    _refuse_footer(table, used)
    samples = Samples.of_patients(outcomes[used], members[:, used], layout.in_order)
    return Reading(samples, {reason: int(rows) for reason, rows in left_out.items() if rows})


def _refuse_footer(table: pd.DataFrame, used: Bools) -> None:
    """A spreadsheet's closing row of means or totals would otherwise count as a patient."""
    first = table.iloc[:, 0]
    for row, cell in first.iloc[np.flatnonzero(used)[-5:]].items():
        if tidy(cell).rstrip(":") in FOOTERS and (first == cell).sum() == 1:
            raise InputError(f"row {row} is labelled {cell!r}, so it is no patient; remove it")


def _outcomes(table: pd.DataFrame, layout: Layout, yes_or_no: bool) -> Floats:
    if layout.paired:
        if yes_or_no:
            raise InputError("paired: differences need a normal endpoint, not rates")
        first, second = (Column(table, name, "paired").numbers() for name in layout.paired)
        return first - second
    column = Column(table, layout.outcome or "", "outcome")
    if layout.event is not None and not yes_or_no:
        raise InputError("event: counting events needs rates as null and alternative")
    return column.events(layout.event) if yes_or_no else column.numbers()


def _arms(arm: Column, layout: Layout) -> Bools:
    if layout.treated is None and "treated" in arm.labels:
        layout = layout.but(treated="treated")
    if layout.treated is None:
        raise InputError(f"treated: say which arm got the new drug; found {arm.listing()}")
    treated, control = arm.rows_with(layout.treated, "treated"), layout.control
    if control is None:
        if len(others := [label for label in arm.labels if label != tidy(layout.treated)]) != 1:
            raise InputError(f"control: say which arm is the control; found {arm.listing()}")
        control = others[0]
    elif tidy(control) == tidy(layout.treated):
        raise InputError(f"control: {control!r} is the treated arm")
    return np.array([treated, arm.rows_with(control, "control")])


def _series(table: pd.DataFrame, names: tuple[str, ...]) -> Reading:
    counts = np.array([Column(table, name, "counts").counts() for name in names])
    missing = np.isnan(counts).any(axis=0)
    counts, rows = counts[:, ~missing], table.index[~missing]
    if not len(rows):
        raise InputError("data: no row has all its counts")
    events, n = counts[::2], counts[1::2]
    faults = {
        "has more events than patients; counts takes events, then size": events > n,
        f"needs 1 to {MOST_ROWS:,} patients in each arm": (n < 1) | (n > MOST_ROWS),
    }
    for cause, faulty in faults.items():
        if faulty.any():
            raise InputError(f"row {rows[faulty.any(axis=0).argmax()]} {cause}")
    # In a short or one-armed series, a trial can equal the sum of the others by chance.
    if counts.size >= 12 and (2 * counts[:, -1] == counts.sum(axis=1)).all():
        raise InputError(f"row {rows[-1]} is the total of the rows above; remove it")
    gaps = int(_filled(table, missing).sum())
    return Reading(Samples.of_counts(n, events), {"a missing count": gaps} if gaps else {})
