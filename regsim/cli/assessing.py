"""The `assess` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from regsim.cli.shared import Force, Json, Plot, Sets, present, scenario_from
from regsim.errors import InputError, naming
from regsim.outputs import check_file, check_plot_file


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def assess(
    file: Annotated[str | None, typer.Argument(help="A data file, or an example.")] = None,
    outcome: Annotated[str | None, _text("COLUMN", "Each patient's outcome.")] = None,
    event: Annotated[str | None, _text("LABEL", "The outcome to count, if not yes or 1.")] = None,
    arm: Annotated[str | None, _text("COLUMN", "Each patient's arm.")] = None,
    treated: Annotated[str | None, _text("LABEL", "The arm that got the new drug.")] = None,
    control: Annotated[str | None, _text("LABEL", "The control arm, if there are several.")] = None,
    paired: Annotated[str | None, _text("A,B", "Two columns; the outcome is A − B.")] = None,
    counts: Annotated[
        str | None, _text("COLUMNS", "A series: events and size, treated arm first.")
    ] = None,
    estimates: Annotated[
        str | None, _text("COLUMNS", "A series: estimate, se or the interval's ends, and size.")
    ] = None,
    sheet: Annotated[str | None, _text("NAME", "The sheet of a workbook.")] = None,
    missing: Annotated[
        list[str] | None, _text("CODES", "What stands for a missing value, or none.")
    ] = None,
    in_order: Annotated[
        bool, typer.Option("--in-order", help="The rows are in order of enrolment.")
    ] = False,
    n: Annotated[str | None, _text("N[,N]", "With no file: patients, treated arm first.")] = None,
    successes: Annotated[str | None, _text("K[,K]", "With no file: successes or events.")] = None,
    mean: Annotated[str | None, _text("M[,M]", "With no file: the mean outcome.")] = None,
    sample_sd: Annotated[str | None, _text("S[,S]", "With no file: its sd.")] = None,
    estimate: Annotated[
        str | None, _text("VALUE", "With no file: a published ratio or difference.")
    ] = None,
    interval: Annotated[str | None, _text("LOW,HIGH", "Its 95% interval.")] = None,
    se: Annotated[
        str | None, _text("VALUE", "Or its standard error; for a ratio, the log's.")
    ] = None,
    null: Annotated[
        str | None, _text("VALUE", "The rate, mean or ratio of a useless drug.")
    ] = None,
    alternative: Annotated[str | None, _text("VALUE", "The same if it works, or a prior.")] = None,
    sd: Annotated[str | None, _text("VALUE", "The outcome's sd, if it is known.")] = None,
    better: Annotated[str | None, _text("SIDE", "Which is good: higher, lower or either.")] = None,
    scenario: Annotated[
        str | None, _text("SCENARIO", "Supplies the endpoint, designs, stakes and policy.")
    ] = None,
    sets: Sets = None,
    design: Annotated[
        str | None, _text("DESIGN", "One of the scenario's designs, or a TOML table.")
    ] = None,
    threshold: Annotated[str | None, _text("VALUE", "A ratio, or a TOML table.")] = None,
    final: Annotated[
        bool, typer.Option("--final", help="This is the last analysis, whatever size was planned.")
    ] = False,
    prior_effective: Annotated[
        str | None, _text("CHANCE", "That the drug works. [default: 0.5]")
    ] = None,
    loss_ratio: Annotated[str | None, _text("W", "As in a scenario. [default: 1]")] = None,
    plot: Plot = None,
    report: Annotated[Path | None, _text("FILE", "Write an HTML page.")] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """See what each reader and regulator would make of real data."""
    import regsim
    from regsim.results.progress import time_shown
    from regsim.scenario.files import parse_value
    from regsim.views.assessments import assessment_view

    def given(**options: str | None) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, text in options.items():
            with naming(f"--{name.replace('_', '-')}"):
                found |= {} if text is None else {name: parse_value(text)}
        return found

    texts = {"n": n, "successes": successes, "mean": mean, "sd": sample_sd}
    texts |= {"estimate": estimate, "interval": interval, "se": se}
    summary = {
        key: text.split(",") if "," in text else text
        for key, text in texts.items()
        if text is not None
    }
    if (file is None) == (not summary):
        raise InputError("give either a file, or --n with --successes, --mean or --estimate")
    if sets and scenario is None:
        raise InputError("--set changes a scenario, so it needs --scenario")
    check_plot_file(plot, force)
    check_file(report, force)
    with time_shown("Assessing"):
        found = regsim.assess(
            file or summary,
            given(null=null, alternative=alternative, sd=sd) or None,
            **given(design=design, threshold=threshold),
            scenario=scenario_from(scenario, sets) if scenario else None,
            stakes=given(prior_effective=prior_effective, loss_ratio=loss_ratio),
            better=better,
            final=final,
            outcome=outcome,
            event=event,
            arm=arm,
            treated=treated,
            control=control,
            paired=paired.split(",") if paired else None,
            counts=counts.split(",") if counts else None,
            estimates=estimates.split(",") if estimates else None,
            sheet=sheet,
            missing=",".join(missing).split(",") if missing else None,
            in_order=in_order,
        )
    if plot:
        regsim.plots.save(regsim.plots.evidence(found), plot)
    if report:
        regsim.report(found, report, force=force)
    present(found.title, found, lambda: assessment_view(found), json, plot, report)
