"""The commands that take a scenario or a result folder."""

from pathlib import Path
from typing import Annotated, Any

import typer

import regsim
from regsim.cli.shared import (
    Force,
    Json,
    Out,
    Plot,
    Sets,
    Source,
    heading_of,
    pairs,
    present,
    print_json,
    scenario_from,
)
from regsim.errors import InputError, needing
from regsim.outputs import check_plot_file
from regsim.scenario.bundled import QUESTIONS, bundled, titles

LONGEST_TITLE = 500  # that a scenario takes


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"regsim {version('regsim')}")
        raise typer.Exit


def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def scenarios(
    name: Annotated[str | None, typer.Argument(help="The scenario to print.")] = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """List the bundled scenarios, or print one to start from."""
    if name is None and sets:
        raise InputError("--set changes a scenario, so name one")
    if name is None:
        _list_scenarios(json)
    elif json:
        print_json(scenario_from(name, sets))
    elif name in bundled() and not sets:  # as it was written, with its comments
        typer.echo(bundled()[name].read_bytes(), nl=False)
    else:
        from regsim.scenario.files import as_toml

        typer.echo(as_toml(scenario_from(name, sets)).encode(), nl=False)


def _list_scenarios(json: bool) -> None:
    from regsim.views.sections import Section

    rows = {name: {"name": name, "title": title} for name, title in titles().items()}
    groups = {question: [rows[name] for name in names] for question, names in QUESTIONS.items()}
    listed = [row | {"question": question} for question, group in groups.items() for row in group]
    sections = [Section(question, group, labels=2) for question, group in groups.items()]
    sections.append(Section("To start from one", sentences=["regsim scenarios mixed > mine.toml"]))
    present("Bundled scenarios", listed, lambda: sections, json)


def solve(
    source: Source,
    sets: Sets = None,
    sensitivity: Annotated[
        bool, typer.Option("--sensitivity", help="Solve again under one change at a time.")
    ] = False,
    plot: Plot = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Find the best thresholds, and say whether a penalty pays.

    --plot draws utility against LR_t; with schedules, those; with --sensitivity, a tornado.
    """
    from regsim.views.solutions import solution_view

    scenario = scenario_from(source, sets)
    check_plot_file(plot, force)
    solution = regsim.solve(scenario, sensitivity=sensitivity)
    if plot and solution.sensitivity:
        regsim.plots.save(regsim.plots.tornado(solution.sensitivity), plot)
    elif plot and solution.schedules:
        regsim.plots.save(regsim.plots.schedules(solution), plot)
    elif plot:
        regsim.plots.save(regsim.plots.penalty(regsim.penalty_curve(scenario)), plot)
    present(heading_of(scenario, sets), solution, lambda: solution_view(solution), json, plot)
    if sensitivity and not (plot or json):
        typer.echo("Add --plot FILE for the tornado plot.", err=True)


def _present_result(
    title: str, result: "regsim.Result", data: dict[str, Any], json: bool, out: Path | None
) -> None:
    from regsim.views.results import result_view

    words = {"findings": result.findings, "caveats": result.caveats}
    data = {"title": result.scenario["title"]} | data | words
    present(title, data, lambda: result_view(result), json, out)


def compare(
    source: Source, sets: Sets = None, out: Out = None, force: Force = False, json: Json = False
) -> None:
    """Play every policy on the same drugs and patients."""
    from regsim.api.comparisons import comparison

    scenario = scenario_from(source, sets)
    result, solution = comparison(scenario, out, force, progress=True)
    policies = {
        name: {"thresholds": solution.policies[str(name)].thresholds} | figures
        for name, figures in result.comparison.to_dict("index").items()
    }
    data = {
        "policies": policies,
        "choices": result.choices.to_dict("records"),
        "solution": solution,
    }
    _present_result(heading_of(scenario, sets), result, data, json, out)


def run(
    source: Source, sets: Sets = None, out: Out = None, force: Force = False, json: Json = False
) -> None:
    """Play the scenario under its own policies."""
    scenario = scenario_from(source, sets)
    result = regsim.run(scenario, out, force=force, log=out is not None)
    data: dict[str, Any] = {"summary": result.summary.to_dict("records")[0]}
    for name in ("choices", "readers", "calibration"):
        data[name] = getattr(result, name).to_dict("records")
    _present_result(heading_of(scenario, sets), result, data, json, out)


def design(
    source: Source,
    sets: Sets = None,
    power: Annotated[
        float | None, typer.Option(help="First find the smallest size with this power.")
    ] = None,
    every_look: Annotated[
        bool, typer.Option("--every-look", help="Do not shorten long boundaries.")
    ] = False,
    plot: Plot = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Show each design's boundary, power and expected size.

    Thresholds are the first regulator's. --plot draws each boundary over sample paths.
    """
    from regsim.results.progress import time_shown
    from regsim.views.protocols import protocols_view

    scenario = scenario_from(source, sets)
    check_plot_file(plot, force)
    with time_shown("Working out the designs"):
        found = regsim.design(scenario, power)
    if plot:
        regsim.plots.save(regsim.plots.boundaries(found), plot)
    title = heading_of(scenario, sets)
    present(title, found, lambda: protocols_view(found, power, every_look), json, plot)


def sweep(
    source: Source,
    vary: Annotated[
        list[str],
        typer.Option(metavar="KEY=VALUES", help="A list such as 70,100,150, or START:STOP:STEP."),
    ],
    sets: Sets = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Solve each point; do not simulate.")
    ] = False,
    replicates: Annotated[int, typer.Option(help="Simulations of each point.")] = 1,
    workers: Annotated[int | None, typer.Option(help="Processes. [default: all cores]")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster.")
    ] = None,
    out: Out = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Compare the policies over a grid of settings.

    With --out, the same command resumes an interrupted sweep.
    """
    from regsim.api.sweeps import Settings, swept
    from regsim.cli.values import parse_values

    scenario, values = scenario_from(source, sets), pairs("--vary", vary, parse_values)
    how = {"exact": exact, "replicates": replicates, "workers": workers, "scheduler": scheduler}
    result = swept(scenario, values, Settings.parse(how), out, force, progress=True)
    data = {"points": result.points.to_dict("records")} if json else {}
    _present_result(heading_of(scenario, sets, values), result, data, json, out)


def report(
    folder: Annotated[Path, typer.Argument(help="What run, compare or sweep saved with --out.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: FOLDER/report.html]")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Turn a result folder into one self-contained HTML page."""
    page = str(regsim.report(folder, out, force=force))
    if json:
        print_json({"report": page})
    else:
        typer.echo(page)


def serve(
    source: Source = "mixed",
    sets: Sets = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Be the regulator, on a page in your browser."""
    from regsim.web.server import serve_page

    scenario = scenario_from(source, sets)
    title = heading_of(scenario, sets)[:LONGEST_TITLE]
    with needing("web"):
        serve_page(source, scenario.but(title=title), host, port, browser)
