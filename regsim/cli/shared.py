"""The options that commands share, and the steps that follow from them."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regsim.errors import InputError, naming

if TYPE_CHECKING:
    from regsim.scenario.scenario import Scenario
    from regsim.views.sections import Section

Source = Annotated[str, typer.Argument(metavar="SCENARIO", help="A TOML file or a bundled name.")]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as stakes.loss_ratio=3."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Out = Annotated[Path | None, typer.Option(metavar="FOLDER", help="Save the result there.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what an earlier command wrote.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a .png, .svg or .pdf.")]


def pairs(option: str, texts: Iterable[str] | None, parse: Callable[[str], Any]) -> dict[str, Any]:
    found = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise InputError(f"{option}: {text!r} should be KEY=VALUE")
        if key in found:
            raise InputError(f"{option}: {key} is given twice")
        with naming(f"{option} {key}"):
            found[key] = parse(value)
    return found


def scenario_from(source: str, sets: list[str] | None) -> "Scenario":
    from regsim.scenario.files import parse_value, read_scenario

    return read_scenario(source, pairs("--set", sets, parse_value))


def heading_of(scenario: "Scenario", sets: list[str] | None, varied: Iterable[str] = ()) -> str:
    from regsim.scenario.files import parse_value
    from regsim.views.headings import changes_since_titled, heading

    changes = changes_since_titled(scenario, pairs("--set", sets, parse_value))
    return heading(scenario.title, changes, varied)


def print_json(data: Any) -> None:
    from regsim.results.plain import as_json

    typer.echo(as_json(data))


def present(
    title: str, data: Any, view: Callable[[], list["Section"]], json: bool, *saved: Path | None
) -> None:
    """Print a result. Save files first, since a reader such as `head` may cut this short."""
    if json:
        print_json(data)
    else:
        from regsim.views.terminal import show

        show(title, view())
    for path in filter(None, saved):
        typer.echo(f"Saved {path}", err=True)
