"""Read CSV and Excel files as people save them. Rows keep the numbers they have in the file."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import python_calamine

from regsim.assessment.examples import examples
from regsim.errors import InputError, unknown
from regsim.text import expanded, read_bytes, read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MOST_MEGABYTES = 500
HEADER_WITHIN = 50  # rows from the top


def tidy(label: Any) -> str:
    """A name or label without what people vary freely: spaces, letter case, and 1.0 for 1."""
    text = unicodedata.normalize("NFKC", str(label))
    return re.sub(r"(?<=\d)[.,]0+$", "", " ".join(text.split()).casefold())


def read_table(file: str | PathLike[str], wanted: Sequence[str], sheet: str | None) -> pd.DataFrame:
    """The cells below the row that names the `wanted` columns, which are read as text."""
    path = expanded(file)
    if not path.exists():
        path = examples().get(str(file).removesuffix(".csv"), path)
    if path.suffix.lower() in WORKBOOKS:
        table = _from_workbook(path, wanted, sheet)
    elif sheet is not None:
        raise InputError(f"sheet: {file} is not a workbook")
    else:
        table = _from_csv(path, wanted)
    return table.set_axis(table.index + 1)


def _header(rows: Iterable[Sequence[Any]], wanted: Sequence[str]) -> tuple[int, tuple[int, int]]:
    """The first row that names the most wanted columns and has the most cells, and those counts."""
    names = [[tidy(cell) for cell in row if tidy(cell)] for row in rows]
    found = [sum(tidy(name) in row for name in wanted) for row in names]
    # A row that names nothing wanted is a header only if it is wider than a title.
    scores = [
        (hits, len(row) if hits else min(len(row), 2))
        for hits, row in zip(found, names, strict=True)
    ]
    return (scores.index(max(scores)), max(scores)) if scores else (0, (0, 0))


def _from_csv(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    text = read_text(path, MOST_MEGABYTES)
    lines = list(islice(io.StringIO(text[:1_000_000], newline=None), HEADER_WITHIN))
    if not any(line.strip() for line in lines):
        raise InputError(f"{path} is empty")
    try:
        # The separator is the one that splits the header. A lone column has none, so tab is first.
        starts = {
            mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in "\t;,|"
        }
        separator = max(starts, key=lambda mark: _header(starts[mark], wanted)[1])
        header, rows = _header(starts[separator], wanted)[0], starts[separator]
        names, places = rows[header], range(max(map(len, rows)) + 1)
        # The first column may label a row of totals.
        used = [i for i, name in enumerate(names) if i == 0 or tidy(name) in map(tidy, wanted)]
        # Of other cells it only matters whether they are blank, and one byte is much quicker.
        types: Any = {i: "string[pyarrow]" if i in used else "S1" for i in places}
        cells = pd.read_csv(
            io.BytesIO(text.encode()), sep=separator, names=places, dtype=types,
            na_filter=False, skip_blank_lines=False, skipinitialspace=True,
        ).iloc[header + 1 :]  # fmt: skip
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise InputError(f"cannot read {path} as CSV: {cause}") from None
    for place in set(places) - set(used):
        filled = np.char.strip(cells[place].to_numpy().astype("S1")) != b""
        if place >= len(names) and filled.any():
            raise InputError(
                f"row {cells.index[filled.argmax()] + 1} has more cells than the header; is there "
                f"an unquoted {separator!r} within a value?"
            )
        cells[place] = pd.Categorical.from_codes(filled.astype(np.int8), pd.Index(["", "…"]))
    table = cells.iloc[:, : len(names)].set_axis(names, axis=1)
    table.attrs["decimal_comma"] = separator == ";"
    return table


def _from_workbook(path: Path, wanted: Sequence[str], name: str | None) -> pd.DataFrame:
    content = io.BytesIO(read_bytes(path, MOST_MEGABYTES))
    try:
        sheets = pd.read_excel(
            content, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except python_calamine.CalamineError as error:
        raise InputError(f"cannot read {path} as a workbook: {error}") from None
    if not (titles := [each for each in sheets if name is None or tidy(each) == tidy(name)]):
        raise unknown("sheet", name, sheets)
    headers = {
        t: _header(sheets[t].head(HEADER_WITHIN).to_numpy().tolist(), wanted) for t in titles
    }
    if len(fitting := [t for t, (_, (hits, _)) in headers.items() if hits == len(wanted)]) > 1:
        raise InputError(f"sheet: {', '.join(fitting)} all have these columns; choose with --sheet")
    title = max(titles, key=lambda each: headers[each][1])
    if sheets[title].empty:
        raise InputError(f"{path} is empty")
    cells, header = sheets[title].astype("string[pyarrow]"), headers[title][0]
    return cells.iloc[header + 1 :].set_axis(cells.iloc[header].fillna("").tolist(), axis=1)
