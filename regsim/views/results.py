"""The views of a run, a comparison and a sweep. They read stored tables alone."""

from typing import Any

import pandas as pd

from regsim.results.pooling import policies_in, pooled, varied_keys
from regsim.results.result import Result
from regsim.scenario.files import value_text
from regsim.trials.evaluation import share_se
from regsim.views.policies import announcements, rates
from regsim.views.schedules import schedule_sections
from regsim.views.sections import Row, Section, without_repeats
from regsim.views.wording import count, exact_or_solved, figure, figure_in, share_in, share_text

READERS_TITLE = "How the readers fare"


def result_view(result: Result, most_points: int = 30) -> list[Section]:
    """The finding comes last. A sweep's table is cut short at `most_points`."""
    if result.manifest.kind == "sweep":
        tables = _sweep(result, most_points)
    else:
        tables = _run(result) if result.manifest.kind == "run" else _comparison(result)
    title = "What happened" if result.manifest.kind == "run" else "Does penalising pay?"
    notes = Section("Notes", sentences=result.caveats)
    return [*tables, notes, Section(title, sentences=result.findings)]


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")


def _run(result: Result) -> list[Section]:
    overall, several = _records(result.summary)[0], len(result.scenario["regulators"]) > 1
    choices = [
        {
            "sponsors": row["group"],
            "regulator": row["regulator"] if several and not pd.isna(row["regulator"]) else "",
            "design": _design(result, row),
            "share": share_in(row, "share") if row["share"] < 1 else "all",
            "drug works": share_in(row, "effective"),
            "approved": share_in(row, "approved") if not pd.isna(row["regulator"]) else "",
        }
        for row in _records(result.choices)
    ]
    totals = [rates(overall) | {"utility": figure_in(overall, "utility")}]
    return [
        Section("Per drug (± one standard error)", totals, labels=0),
        Section("Who chose what", without_repeats(choices, "sponsors"), labels=3),
        readers(result.readers),
        _calibration(result.calibration),
    ]


def _design(result: Result, row: dict[str, Any]) -> str:
    """With its size, where sponsors had a choice of sizes."""
    if has_choice_of_size(result.scenario["designs"].get(row["design"], {})):
        return f"{row['design']}, n = {row['size']:,}"
    return row["design"]


def has_choice_of_size(design: dict[str, Any]) -> bool:
    return isinstance(design.get("n", design.get("max_n")), list)


def readers(table: pd.DataFrame) -> Section:
    rows = [
        {
            "reader": row["reader"],
            "false convictions": share_in(row, "false_convictions"),
            "missed drugs": share_in(row, "missed"),
            "utility": figure_in(row, "utility"),
            "Brier score": figure_in(row, "brier"),
        }
        for row in _records(table)
    ]
    return Section(READERS_TITLE, rows)


def _calibration(table: pd.DataFrame) -> Section:
    """Mean belief beside the truth, by design and by which way the reader leans."""
    rows: list[Row] = []
    # A reader who is only ever convinced or not has no degrees of belief to calibrate.
    table = table[table.reader.isin(table.reader[~table.belief.isin((0, 1))])]
    table = table.assign(half=table.belief_from >= 0.5)
    for (reader, design, half), part in table.groupby(["reader", "design", "half"], sort=False):
        weights = part.drugs / part.drugs.sum()
        works, drugs = weights @ part.effective, part.drugs.sum()
        rows.append(
            {
                "reader": str(reader),
                "design": str(design),
                "belief": "50% or more" if half else "under 50%",
                "drugs": f"{drugs:,}",
                "mean belief": share_text(weights @ part.belief),
                "drug works": share_text(works, share_se(works, drugs)),
            }
        )
    return Section("Calibration", without_repeats(rows, "reader"), labels=3)


def _comparison(result: Result) -> list[Section]:
    table, scenario = result.comparison.reset_index(), result.scenario
    solved = exact_or_solved(table.exact_se.max())
    outcomes = [{"policy": row["policy"]} | rates(row) for row in _records(table)]
    utilities = [
        {
            "policy": row["policy"],
            solved: "" if pd.isna(row["exact"]) else figure_in(row, "exact"),
            "simulated": figure(row["simulated"], row["se"]),
            "paired gain over naive": "" if row["policy"] == "naive" else figure_in(row, "gain"),
        }
        for row in _records(table)
    ]
    drugs = count(scenario["rounds"] * sum(each["count"] for each in scenario["sponsors"]), "drug")
    real = ", as drugs really behave" if "truth" in scenario else ""
    cuts = _records(result.schedules) if "schedules" in result.tables else []
    scale = "successes" if scenario["endpoint"]["kind"] == "binary" else "critical value"
    return [
        announcements(_records(result.thresholds)),
        *schedule_sections(cuts, scale),
        Section(f"What follows, per drug{real}", outcomes),
        Section(f"Utility per drug (the same {drugs} for all; ± one standard error)", utilities),
    ]


def _sweep(result: Result, most_points: int) -> list[Section]:
    keys, points = varied_keys(result.points), pooled(result.points)
    policies = policies_in(result.points)
    rows = [
        {key: value_text(row[key]) for key in keys}
        | {name: "failed" if pd.isna(row["naive"]) else figure_in(row, name) for name in policies}
        for row in _records(points.head(most_points))
    ]
    more = []
    if len(points) > len(rows):
        more.append(
            f"These are the first {len(rows):,} of {len(points):,} points. All of them are in "
            "points.parquet, in the folder that --out saves, and --json prints them."
        )
    return [Section("Utility per drug", rows, more, labels=len(keys))]
