"""A piece of a view. Everything in it is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass

Row = dict[str, str]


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
