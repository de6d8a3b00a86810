"""One column of a table as numbers, counts, yes and no, or labels. A missing value is NaN."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from regsim.assessment.files import NUMBER, places_of, tidy
from regsim.assessment.samples import LARGEST_VALUE
from regsim.errors import InputError
from regsim.trials.arrays import Bools, Floats

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "."]
YES_OR_NO = dict.fromkeys(["1", "yes", "y", "true", "t"], 1.0)
YES_OR_NO |= dict.fromkeys(["0", "no", "n", "false", "f"], 0.0)
NO_CODES = "none"
# What people type for "not known", "refused" and the like.
CODES = [9, 66, 77, 88, 97, 98, 99, 99.9, 99.99, 666, 777, 888, 997, 998, 999, 999.9, 999.99]
CODES += [7777, 8888, 9997, 9998, 9999, 9999.9, 88888, 99999, 999999, 9999999, 99999999]
CODES += [-1, -7, -8] + [-code for code in CODES]
MOST_LISTED = 20
DISAMBIGUATE = "drop it for thousands, or use the other mark for decimals"


def _found(names: Any) -> str:
    shown = [repr(" ".join(str(name).split())[:60]) for name in names[:MOST_LISTED]]
    if len(names) > MOST_LISTED:
        shown.append("…")
    return ", ".join(shown) or "none"


class Column:
    """`missing` lists the user's codes for a missing value. With "none", there are no others."""

    def __init__(
        self, table: pd.DataFrame, name: str, role: str, missing: Sequence[Any] = ()
    ) -> None:
        places = places_of(table.columns, [name])
        if not places:
            named = [each for each in table.columns if tidy(each)]
            raise InputError(f"{role}: there is no column {name!r}; found {_found(named)}")
        if len(places) > 1:
            raise InputError(f"{role}: {len(places)} columns are named {name!r}")
        self.name, self.cells = name.strip(), table.iloc[:, places[0]]
        self._decimal_comma = table.attrs.get("decimal_comma", False)
        value_labels = table.attrs.get("value_labels", {}).get(self.cells.name, {})
        self._label_of = {tidy(code): tidy(label) for code, label in value_labels.items()}
        declared = {tidy(code).replace("−", "-") for code in missing}
        self._all_declared = NO_CODES in declared
        declared.discard(NO_CODES)
        declared |= {code for code, label in self._label_of.items() if label in declared}
        self._missing = [*MISSING, *declared]
        self._missing_numbers = [float(code) for code in declared if re.fullmatch(NUMBER, code)]

    def _refuse(self, rows: Any, cause: str) -> NoReturn:
        first = int(np.argmax(rows))
        value = self.cells.iloc[first : first + 1].tolist()[0]
        raise InputError(f"{self.name}, row {self.cells.index[first]}: {value!r} {cause}")

    @cached_property
    def _labelled(self) -> tuple[Any, list[str]]:
        """Each row's index among the tidied labels, or -1 if it is missing; and those labels."""
        codes, distinct = pd.factorize(self.cells)
        tidied = [tidy(label) for label in distinct]
        named = [None if each in self._missing else self._label(each) for each in tidied]
        labels = [label for label in dict.fromkeys(named) if label is not None]
        indices: dict[str | None, int] = {label: i for i, label in enumerate(labels)}
        return np.array([indices.get(label, -1) for label in named] + [-1])[codes], labels

    def _label(self, value: Any) -> str:
        """The label that SPSS or Stata gives this code, or else the value itself."""
        return self._label_of.get(tidy(value), tidy(value))

    @property
    def labels(self) -> list[str]:
        return self._labelled[1]

    @property
    def unlabelled(self) -> Bools:
        return self._labelled[0] < 0

    def label(self, given: Any, role: str) -> str:
        """The label that a user means, who may name it by its code."""
        label = tidy(given) if tidy(given) in self.labels else self._label(given)
        if label not in self.labels:
            raise InputError(f"{role}: {self.name} has no {given!r}; found {self.listing()}")
        return label

    def rows_with(self, label: str) -> Bools:
        return self._labelled[0] == self.labels.index(label)

    def listing(self) -> str:
        return _found(self.labels)

    def events(self, event: Any = None) -> Floats:
        """1 for yes and 0 for no, or 1 for the label `event` and 0 for the one other label."""
        codes, labels = self._labelled
        if event is None:
            meaning = self._yes_or_no()
            cause = "is not yes/no, TRUE/FALSE or 1/0; --event names another label"
        else:
            meaning = self._event_or_not(event)
            cause = f"is a third outcome; found {self.listing()}"
        values = np.array([meaning.get(label, np.nan) for label in labels] + [np.nan])[codes]
        if (unread := np.isnan(values) & (codes >= 0)).any():
            self._refuse(unread, f"{cause}; --missing names a code for no value")
        return values

    def _yes_or_no(self) -> dict[str, float]:
        """Value labels that say yes or no overrule their codes, as 1 may stand for no."""
        if YES_OR_NO.keys() & self._label_of.values():
            return YES_OR_NO
        return {self._label(code): value for code, value in YES_OR_NO.items()}

    def _event_or_not(self, event: Any) -> dict[str, float]:
        codes, labels = self._labelled
        if {self._label(event), *labels} <= YES_OR_NO.keys():
            counted = YES_OR_NO[self._label(event)]
            return {label: float(value == counted) for label, value in YES_OR_NO.items()}
        label = self.label(event, "event")
        others = codes[(codes >= 0) & ~self.rows_with(label)]
        if not len(others):
            return {label: 1.0}
        return {label: 1.0, labels[np.bincount(others).argmax()]: 0.0}

    @cached_property
    def _text(self) -> Any:
        text = self.cells.astype("string[pyarrow]").str.strip().str.lower().str.replace("−", "-")
        return text.mask(text.isin(self._missing))

    def _matches(self, pattern: str) -> Bools:
        return self._text.str.fullmatch(f"(?:{pattern})").to_numpy(bool, na_value=False)

    def _holds(self, mark: str) -> Bools:
        return self._text.str.contains(mark, regex=False).to_numpy(bool, na_value=False)

    def _parsed(self, cells: Any) -> Floats:
        try:
            values = cells.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        except (pa.ArrowException, ValueError):  # neither says where
            unread = ~cells.astype("string").str.fullmatch(NUMBER).to_numpy(bool, na_value=True)
            if tidy(self.cells.iloc[int(unread.argmax())]) in YES_OR_NO:
                hint = "for yes/no outcomes, give rates as --null and --alternative"
            else:
                hint = "--missing names a code for no value"
            self._refuse(unread, f"is not a number; {hint}")
        values = np.where(np.isin(values, self._missing_numbers), np.nan, values)
        if (huge := abs(values) > LARGEST_VALUE).any():
            self._refuse(huge, f"is beyond ±{LARGEST_VALUE:g}")
        return values

    def numbers(self) -> Floats:
        numeric = pd.api.types.is_numeric_dtype(self.cells)
        values = self._parsed(self.cells) if numeric else self._decimals()
        self.refuse_codes(_outlying_codes(values))
        return values

    def refuse_codes(self, suspects: Bools) -> None:
        if suspects.any() and not self._all_declared:
            code = tidy(self.cells.iloc[int(suspects.argmax())]).replace(",", ".")
            self._refuse(
                suspects,
                f"looks like a code for a missing value; give --missing={code} to leave it out, or "
                f"--missing={NO_CODES} if it is real",
            )

    def _decimals(self) -> Floats:
        values = self._parsed(self._text.str.replace(",", "."))
        commas, points = self._holds(","), self._holds(".")
        mixed = commas.any() and points.any()
        # The mark that is foreign to the file may be grouping thousands, unless it is seen not to.
        if self._decimal_comma:
            foreign, mark = points & (~points & ~np.isnan(values)).any(), "point"
        else:
            foreign, mark = commas, "comma"
        if foreign.any():
            grouped = self._matches(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
            if grouped[foreign].all() or (mixed and grouped[foreign].any()):
                cause = f"may have a decimal or a thousands {mark}; {DISAMBIGUATE}"
                self._refuse(grouped & foreign, cause)
            if mixed and grouped[(commas | points) & ~foreign].all():
                self._refuse(commas, "has a comma, while other values have a point")
        return values

    def counts(self) -> Floats:
        if pd.api.types.is_numeric_dtype(self.cells):
            values = self._parsed(self.cells)
        else:
            grouped = self._matches("[1-9][0-9]{0,2}(?:[,.' \u00a0\u202f][0-9]{3})+")
            if (either := grouped & self._matches(r"\d+[.,]000")).any():
                self._refuse(either, "may have decimals or thousands; write it in digits alone")
            digits = self._text.str.replace(r"\D", "", regex=True)
            values = self._parsed(digits.where(grouped, self._text.str.replace(",", ".")))
        if (unread := (values < 0) | (values % 1 > 0)).any():
            self._refuse(unread, "is not a count")
        return values


def _outlying_codes(values: Floats) -> Bools:
    """Typical codes that lie far outside the other values, or have a sign that none of them has."""
    typical = np.isin(values, CODES)
    others = values[~typical & ~np.isnan(values)]
    if not typical.any() or len(others) < 2:
        return np.zeros(len(values), bool)
    if len(others) < 5:  # too few to make a single digit stand out
        typical &= abs(values) > 9
    gap = np.maximum(others.min() - values, values - others.max())
    far = gap > max(3 * others.std(), 2)
    wrong_sign = (values < 0) & (others.min() >= 0) & (gap > 5)
    return typical & (far | wrong_sign)
