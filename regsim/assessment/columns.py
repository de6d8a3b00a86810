"""One column of a table as numbers, counts, yes and no, or labels. A missing value is NaN."""

from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from regsim.assessment.files import tidy
from regsim.assessment.samples import LARGEST_VALUE
from regsim.errors import InputError
from regsim.trials.arrays import Bools, Floats

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "."]
YES_OR_NO = dict.fromkeys(["1", "yes", "y", "true", "t"], 1.0)
YES_OR_NO |= dict.fromkeys(["0", "no", "n", "false", "f"], 0.0)
NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?"
MOST_LISTED = 20
DISAMBIGUATE = "drop it for thousands, or use the other mark for decimals"


def _found(names: Any) -> str:
    names = [repr(" ".join(str(name).split())) for name in names]
    return ", ".join(names[:MOST_LISTED]) + (", …" if len(names) > MOST_LISTED else "") or "none"


class Column:
    def __init__(self, table: pd.DataFrame, name: str, role: str) -> None:
        places = [i for i, each in enumerate(table.columns) if tidy(each) == tidy(name)]
        if not places:
            named = [each for each in table.columns if tidy(each)]
            raise InputError(f"{role}: there is no column {name!r}; found {_found(named)}")
        if len(places) > 1:
            raise InputError(f"{role}: {len(places)} columns are named {name!r}")
        self.name, self.cells = name.strip(), table.iloc[:, places[0]]
        self._decimal_comma = table.attrs.get("decimal_comma", False)

    def _refuse(self, rows: Any, cause: str) -> NoReturn:
        first = int(np.argmax(rows))
        value = self.cells.iloc[first : first + 1].tolist()[0]
        raise InputError(f"{self.name}, row {self.cells.index[first]}: {value!r} {cause}")

    @cached_property
    def _labelled(self) -> tuple[Any, list[str]]:
        """Each row's index among the tidied labels, or -1 if it is missing; and those labels."""
        codes, distinct = pd.factorize(self.cells)
        tidied = [tidy(label) for label in distinct]
        indices = {
            label: i for i, label in enumerate(dict.fromkeys(t for t in tidied if t not in MISSING))
        }
        return np.array([indices.get(label, -1) for label in tidied] + [-1])[codes], list(indices)

    @property
    def labels(self) -> list[str]:
        return self._labelled[1]

    @property
    def unlabelled(self) -> Bools:
        return self._labelled[0] < 0

    def rows_with(self, label: Any, role: str) -> Bools:
        if tidy(label) not in self.labels:
            raise InputError(f"{role}: {self.name} has no {label!r}; found {self.listing()}")
        return self._labelled[0] == self.labels.index(tidy(label))

    def listing(self) -> str:
        return _found(self.labels)

    def events(self, event: Any = None) -> Floats:
        """1 for yes and 0 for no, or 1 for the label `event` and 0 for the one other label."""
        codes, labels = self._labelled
        meaning = YES_OR_NO
        if event is not None and {tidy(event), *labels} <= YES_OR_NO.keys():
            meaning = {label: 1.0 * (v == YES_OR_NO[tidy(event)]) for label, v in YES_OR_NO.items()}
        elif event is not None:
            others = codes[(codes >= 0) & ~self.rows_with(event, "event")]
            usual = [labels[np.bincount(others).argmax()]] if len(others) else []
            meaning = {tidy(event): 1.0} | dict.fromkeys(usual, 0.0)
        values = np.array([meaning.get(label, np.nan) for label in labels] + [np.nan])[codes]
        if (unread := np.isnan(values) & (codes >= 0)).any():
            if meaning.keys() != YES_OR_NO.keys():
                self._refuse(unread, f"is a third outcome; found {self.listing()}")
            self._refuse(unread, "is not yes/no, TRUE/FALSE or 1/0; --event names another label")
        return values

    @cached_property
    def _text(self) -> Any:
        text = self.cells.astype("string[pyarrow]").str.strip().str.lower().str.replace("−", "-")
        return text.mask(text.isin(MISSING))

    def _matches(self, pattern: str) -> Bools:
        return self._text.str.fullmatch(f"(?:{pattern})").to_numpy(bool, na_value=False)

    def _holds(self, mark: str) -> Bools:
        return self._text.str.contains(mark, regex=False).to_numpy(bool, na_value=False)

    def _parsed(self, cells: Any) -> Floats:
        try:
            values = cells.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        except pa.ArrowException:  # which does not say where
            unread = ~cells.astype("string").str.fullmatch(NUMBER).to_numpy(bool, na_value=True)
            yes_or_no = tidy(self.cells.iloc[int(unread.argmax())]) in YES_OR_NO
            hint = "; for yes/no outcomes, give rates as --null and --alternative" * yes_or_no
            self._refuse(unread, f"is not a number{hint}")
        if (huge := abs(values) > LARGEST_VALUE).any():
            self._refuse(huge, f"is beyond ±{LARGEST_VALUE:g}")
        return values

    def numbers(self) -> Floats:
        if pd.api.types.is_numeric_dtype(self.cells):
            return self._parsed(self.cells)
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
