"""Print sections with Rich."""

import os
from collections.abc import Iterable, Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from regsim.views.sections import Section
from regsim.views.symbols import SPELL_OUT

GAP = 2  # between columns
LONGEST_LINE = 100  # of prose
NARROWEST_WORDS = 20  # a column of words is not folded to less


def show(title: str, sections: Iterable[Section]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    # A file or a pipe has no edge to fold at, so there a row or a sentence is one line.
    folds = console.is_terminal or "COLUMNS" in os.environ
    if not folds:
        console.width = 100_000

    def write(text: str, style: str | None = None) -> None:
        width = min(console.width, LONGEST_LINE) if folds else console.width
        console.print(_encodable(text, console), style=style, width=width)

    write(title, "bold")
    for section in filter(None, sections):
        write(f"\n{section.title}", "bold")
        for index, table in enumerate(_tables(section, console)):
            console.line(index > 0)
            with console.capture() as drawn:
                console.print(table)
            console.out("\n".join(line.rstrip() for line in drawn.get().splitlines()))
        for sentence in section.sentences:
            write(sentence)


def _encodable(text: str, console: Console) -> str:
    """Symbols are spelt out before the layout, so that columns stay aligned."""
    return text.encode(console.encoding, SPELL_OUT).decode(console.encoding)


def _tables(section: Section, console: Console) -> Iterator[Table]:
    """One table, or several where it is too wide. A number is never broken across lines."""
    cells = {
        name: [
            _encodable(text, console) for text in (name, *(r.get(name, "") for r in section.rows))
        ]
        for name in section.columns
    }
    least = {}
    for name, (header, *texts) in cells.items():
        least[name] = max(map(cell_len, texts))
        if not section.is_numeric(name):
            least[name] = min(least[name], NARROWEST_WORDS)
        least[name] = max(least[name], *map(cell_len, header.split()))
    for band in _bands(section, least, console.width):
        table = Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True,
            header_style="",
        )  # fmt: skip
        spare = console.width + GAP - sum(least[name] + GAP for name in band)
        # Spare room goes first to the columns that it saves from folding altogether.
        wanted = {name: max(map(cell_len, cells[name])) - least[name] for name in band}
        widths = {}
        for name in sorted(band, key=wanted.__getitem__):
            widths[name] = least[name] + (extra := max(min(wanted[name], spare), 0))
            spare -= extra
        for name in band:
            justify = "right" if section.is_numeric(name) else "left"
            table.add_column(cells[name][0], justify=justify, overflow="fold", width=widths[name])  # type: ignore[arg-type]
        for row in zip(*(cells[name][1:] for name in band), strict=True):
            table.add_row(*row)
        yield table


def _bands(section: Section, least: dict[str, int], width: int) -> Iterator[list[str]]:
    """Groups of columns that fit. Each repeats the leading columns, which say what a row is."""
    names = list(least)
    leading = [name for name in names if not section.is_numeric(name)]
    leading = leading if 0 < len(leading) < len(names) else names[:1]
    band = leading
    for name in names[len(leading) :]:
        if band != leading and sum(least[each] + GAP for each in band) + least[name] > width:
            yield band
            band = leading
        band = [*band, name]
    if band:
        yield band
