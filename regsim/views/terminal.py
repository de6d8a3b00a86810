"""Print sections with Rich."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from regsim.views.sections import Section


def show(title: str, sections: Iterable[Section]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:  # a file or a pipe has no edge to fold at
        console.width = 250
    console.print(title, style="bold", soft_wrap=True)
    for section in filter(None, sections):
        console.print(f"\n{section.title}", style="bold", soft_wrap=True)
        if section.rows:
            console.print(_table(section))
        for sentence in section.sentences:
            console.print(sentence, width=100, soft_wrap=not console.is_terminal)


def _table(section: Section) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    columns = section.columns
    for column in columns:
        justify = "right" if section.is_numeric(column) else "left"
        table.add_column(column, justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in section.rows:
        table.add_row(*(row.get(column, "") for column in columns))
    return table
