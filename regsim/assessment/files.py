"""Read data files as people save them. Rows keep the numbers they have in the file."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import fastexcel
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat

from regsim.assessment.examples import examples
from regsim.assessment.samples import MOST_ROWS
from regsim.errors import InputError, unknown
from regsim.text import expanded, read_bytes, read_text
from regsim.trials.arrays import Bools

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PACKAGES: dict[str, tuple[str, Any]] = {
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".por": ("SPSS", pyreadstat.read_por),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS", pyreadstat.read_xport),
}
MOST_MEGABYTES = 500
HEADER_WITHIN = 50  # rows from the top
NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?"
TEXT = pd.StringDtype("pyarrow")


def tidy(label: Any) -> str:
    """A name or label without what people vary freely: spaces, letter case, and 1.0 for 1."""
    text = unicodedata.normalize("NFKC", str(label))
    return re.sub(r"(?<=\d)[.,]0+$", "", " ".join(text.split()).casefold())


def text_of(cells: Any) -> Any:
    """A column of any type as trimmed text, which is empty where a value is missing."""
    if cells.dtype == object:
        cells = cells.map(str, na_action="ignore")
    return cells.astype(TEXT).fillna("").str.strip()


def places_of(names: Iterable[Any], wanted: Iterable[str]) -> list[int]:
    tidied = set(map(tidy, wanted))
    return [place for place, name in enumerate(names) if tidy(name) in tidied]


def filled_rows(table: pd.DataFrame) -> Bools:
    filled = np.zeros(len(table), bool)
    for _, cells in table.items():
        if filled.all():
            break
        filled |= (text_of(cells) != "").to_numpy(bool)
    return filled


def read_table(file: str | PathLike[str], wanted: Sequence[str], sheet: str | None) -> pd.DataFrame:
    """The cells below the row that names the `wanted` columns.

    Its `attrs` may hold `decimal_comma`, and `value_labels` by column and code.
    """
    path = expanded(file)
    if not path.exists():
        path = examples().get(str(file).removesuffix(".csv"), path)
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return _from_workbook(path, wanted, sheet)
    if sheet is not None:
        raise InputError(f"sheet: {file} is not a workbook")
    if suffix in PACKAGES:
        return _from_package(path)
    if suffix in (".parquet", ".pq"):
        return _from_parquet(path)
    return _from_csv(path, wanted)


def check_length(rows: int, limit: int = MOST_ROWS) -> None:
    if rows > limit:
        raise InputError(f"data: at most {limit:,} rows can be read, not {rows:,}")


def _numbered(table: pd.DataFrame, first: int) -> pd.DataFrame:
    return table.set_axis(pd.RangeIndex(first, first + len(table)))


class _Header(NamedTuple):
    row: int
    """From 0."""
    names: list[str]
    fit: tuple[int, int]
    """How many wanted columns it names, and how many cells it fills."""


def _header(rows: Iterable[list[str]], wanted: Sequence[str]) -> _Header:
    """The first row that fits best."""
    best = _Header(0, [], (0, -1))
    for row, names in enumerate(islice(rows, HEADER_WITHIN)):
        filled = [name for name in map(tidy, names) if name]
        hits = sum(tidy(name) in filled for name in wanted)
        # A row that names nothing wanted is a header only if it is wider than a title.
        if (fit := (hits, len(filled) if hits else min(len(filled), 2))) > best.fit:
            best = _Header(row, names, fit)
    return best


def _from_csv(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    text = read_text(path, MOST_MEGABYTES)
    if not text or text.isspace():
        raise InputError(f"{path} is empty")
    # The separator sets the wanted names apart. A lone column has none, so tab is first.
    separator = max("\t;,|", key=lambda mark: _header(_split(text[:100_000], mark), wanted).fit)
    rows = _split(text, separator)
    top = list(islice(rows, HEADER_WITHIN))
    header = _header(top, wanted)
    first = header.row + 2
    table = _collected(chain(top[header.row + 1 :], rows), len(header.names), first, separator)
    table = _numbered(table, first).set_axis(header.names, axis=1)
    if '"' in text:
        _refuse_stray_quotes(table, wanted, separator)
    table.attrs["decimal_comma"] = separator == ";"
    return table


def _split(text: str, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")
    done = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            done += 1
            yield row
    except csv.Error:
        raise InputError(
            f"row {done + 1} has a cell of over {csv.field_size_limit():,} characters; is a "
            "quotation mark left open?"
        ) from None


def _collected(rows: Iterator[list[str]], width: int, first: int, separator: str) -> pd.DataFrame:
    """Rows as `width` columns of text. A few at a time, as Python's strings take much memory.

    Arrow's reader refuses short rows, and that of pandas before 3.1 may overflow as it pads them.
    """
    parts: list[list[pa.Array]] = [[] for _ in range(width)]
    while some := list(islice(rows, 500)):
        if max(map(len, some)) > width:
            for number, row in enumerate(some, first):
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"row {number} has more cells than the header; is there an unquoted "
                        f"{separator!r} within a value?"
                    )
        some[0] += [""] * (width - len(some[0]))
        for part, cells in zip(parts, zip_longest(*some, fillvalue=""), strict=False):
            part.append(pa.array(cells, pa.large_string()))
        first += len(some)
    columns = (pa.chunked_array(part, pa.large_string()).combine_chunks() for part in parts)
    return pd.DataFrame({i: pd.array(column, dtype=TEXT) for i, column in enumerate(columns)})


def _refuse_stray_quotes(table: pd.DataFrame, wanted: Sequence[str], separator: str) -> None:
    """A ditto mark opens a quotation, which takes all up to the next one for a single cell.

    A note may rightly run over several lines, so the sign is a cell that holds data.
    """
    used = places_of(table.columns, wanted)
    if not used:
        return
    labels = {tidy(label) for i in used for label in table.iloc[:1000, i].unique()} - {""}

    def holds_data(cell: str) -> bool:
        if cell.count(separator) < max(*used, 1):
            return False
        pieces = map(tidy, cell.replace("\n", separator).split(separator))
        return any(p in labels or re.fullmatch(NUMBER, p.replace(",", ".")) for p in pieces)

    cells = pd.concat([column for _, column in table.items()])
    several_lines = cells[cells.str.contains("\n", regex=False)]
    opened = cells[cells.str.startswith(separator)]
    stray = [row for row, cell in several_lines.items() if holds_data(cell)]
    stray += list(opened.index[opened.str.endswith(separator)])
    if stray:
        raise InputError(
            f'row {stray[0]} has a quotation mark (") that takes the data after it for one cell; '
            "remove the mark, or if it is one note, its line breaks"
        )


def _from_workbook(path: Path, wanted: Sequence[str], name: str | None) -> pd.DataFrame:
    try:
        book = fastexcel.read_excel(read_bytes(path, MOST_MEGABYTES))
        titles = [each for each in book.sheet_names if name is None or tidy(each) == tidy(name)]
        if not titles:
            raise unknown("sheet", name, book.sheet_names)
        sheets = {title: _sheet(book, title, "string").astype(TEXT).fillna("") for title in titles}
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"cannot read {path} as a workbook: {cause}") from None
    headers = {
        title: _header(cells.head(HEADER_WITHIN).to_numpy().tolist(), wanted)
        for title, cells in sheets.items()
    }
    fitting = [title for title in titles if headers[title].fit[0] == len(wanted)]
    if len(fitting) > 1:
        raise InputError(f"sheet: {', '.join(fitting)} all have these columns; choose with --sheet")
    title = max(titles, key=lambda each: headers[each].fit)
    cells, header = sheets[title], headers[title]
    if cells.empty:
        raise InputError(f"{path} is empty")
    # fastexcel's text has nine decimals at most, so the rest are put back where they are used.
    numbers = _sheet(book, title, "float")
    for place in places_of(header.names, wanted):
        exact = numbers.iloc[:, place].clip(-1e15, 1e15).dropna()
        finer = exact[exact.round(9) != exact]
        cells.iloc[finer.index, place] = finer.astype(str)
    table = cells.iloc[header.row + 1 :].set_axis(header.names, axis=1)
    return _numbered(table, header.row + 2)


def _sheet(book: fastexcel.ExcelReader, title: str, kind: fastexcel.DType) -> pd.DataFrame:
    return book.load_sheet(title, header_row=None, skip_rows=0, dtypes=kind).to_pandas()


def _from_package(path: Path) -> pd.DataFrame:
    package, read = PACKAGES[path.suffix.lower()]
    content = io.BytesIO(read_bytes(path, MOST_MEGABYTES))
    # A transport file names no encoding. It should be ASCII, and Latin-1 takes any stray byte.
    options = {"encoding": "LATIN1"} if read is pyreadstat.read_xport else {}
    try:
        table, about = read(content, disable_datetime_conversion=True, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"cannot read {path} as a {package} file: {error}") from None
    table = _numbered(table, 1)
    table.attrs["value_labels"] = about.variable_value_labels
    return table


def _from_parquet(path: Path) -> pd.DataFrame:
    content = pa.BufferReader(read_bytes(path, MOST_MEGABYTES))
    try:
        file = pq.ParquetFile(content)
        check_length(file.metadata.num_rows)
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        table = file.read(flat, use_threads=False)  # a thread could hold the bytes past exit
        return _numbered(table.to_pandas(ignore_metadata=True), 1)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None
