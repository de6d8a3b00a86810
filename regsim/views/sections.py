"""A piece of a view. Everything in it is plain text, never markup."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Row = dict[str, str]

MOST_NUMBERS_ACROSS = 6  # more do not fit on a printed page


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[Row] = ()
    sentences: Sequence[str] = ()
    labels: int = 1
    """How many leading columns hold words. The others hold numbers, and align right."""

    @property
    def columns(self) -> list[str]:
        """Those that hold anything."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [name for name in names if any(row.get(name) for row in self.rows)]

    @property
    def bands(self) -> list[list[str]]:
        """The columns, in groups of even width that each repeat the columns of words."""
        words = [name for name in self.columns if not self.is_numeric(name)]
        numbers = self.columns[len(words) :]
        if len(numbers) <= MOST_NUMBERS_ACROSS:
            return [self.columns]
        width = math.ceil(len(numbers) / math.ceil(len(numbers) / MOST_NUMBERS_ACROSS))
        return [words + numbers[start : start + width] for start in range(0, len(numbers), width)]

    @property
    def text(self) -> str:
        cells = (cell for row in self.rows for cell in row.values())
        return " ".join([self.title, *self.columns, *cells, *self.sentences]) if self else ""

    def is_numeric(self, column: str) -> bool:
        return column not in list(self.rows[0])[: self.labels]

    def __bool__(self) -> bool:
        return bool(self.rows or self.sentences)


def without_repeats(rows: Sequence[Row], column: str) -> list[Row]:
    """Show a column's value only on the first of the rows that share it."""
    return [
        row | {column: ""} if index and row[column] == rows[index - 1][column] else row
        for index, row in enumerate(rows)
    ]
