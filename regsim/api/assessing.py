"""Real data, assessed."""

from collections.abc import Mapping, Sequence
from typing import Any

from regsim.assessment.assessing import assessed
from regsim.assessment.findings import Assessment
from regsim.assessment.setting import Setting
from regsim.scenario.files import ScenarioLike
from regsim.views.assessment_notes import caveats_of_assessment, note_of


def assess(
    data: Any,
    endpoint: Any = None,
    design: Any = None,
    threshold: Any = None,
    *,
    scenario: ScenarioLike | None = None,
    stakes: Mapping[str, Any] | None = None,
    better: str | None = None,
    final: bool = False,
    outcome: str | None = None,
    event: Any = None,
    arm: str | None = None,
    treated: Any = None,
    control: Any = None,
    paired: Sequence[str] | None = None,
    counts: Sequence[str] | None = None,
    estimates: Sequence[str] | None = None,
    sheet: str | None = None,
    missing: Any = None,
    in_order: bool = False,
) -> Assessment:
    """Assess a summary, a DataFrame, or a CSV, Excel, SAS, Stata, SPSS or Parquet file.

    A summary is {n, successes} or {n, mean, sd}, with pairs (treated first) for two arms; or a
    published {n, estimate, se} or {n, estimate, interval}. A table has a row for each patient, read
    by `outcome` and `arm` or by `paired`; or a row for each trial, read by `counts` or `estimates`.
    `missing` lists the codes that stand for no value. `better` says which side is good, and `final`
    that these data are the design's last analysis. `scenario` supplies whatever else is not given.
    """
    setting = Setting(endpoint, design, threshold, scenario, stakes, better)
    layout = {"outcome": outcome, "event": event, "arm": arm, "treated": treated}
    layout |= {"control": control, "paired": paired, "counts": counts, "estimates": estimates}
    layout |= {"sheet": sheet, "missing": missing, "in_order": in_order or None}
    given = {key: value for key, value in layout.items() if value is not None}
    found = assessed(data, given, setting, final)
    for each in found.judgements:
        each.note = note_of(each, found)
    found.caveats = caveats_of_assessment(found)
    return found
