"""What the report of an assessment holds."""

from collections.abc import Iterator
from typing import Any

import tomli_w

from regsim import plots
from regsim.assessment.assessing import Assessment
from regsim.scenario.files import as_table
from regsim.views.assessments import assessment_view, ratio_text
from regsim.views.sections import Section
from regsim.views.wording import threshold_text


def assessment_page(found: Assessment) -> dict[str, Any]:
    sections = assessment_view(found)
    accrued = " as it accrued" * bool(found.series or found.path)
    caption = f"The evidence{accrued}. Above 0, the data favour the alternative."
    return {
        "title": found.title,
        "lead": [Section("The finding", sentences=list(_finding(found))), *sections[:2]],
        "images": [(plots.evidence(found), caption)],
        "sections": sections[2:],
        "scenario": tomli_w.dumps(as_table({"endpoint": found.endpoint, "stakes": found.stakes})),
    }


def _finding(found: Assessment) -> Iterator[str]:
    side = "the alternative" if found.log_lr > 0 else "the null"
    yield f"The data favour {side} by a factor of {ratio_text(abs(found.log_lr))}."
    several = len({each.regulator for each in found.judgements}) > 1
    for each in found.judgements:
        if each.threshold is not None:
            who = each.regulator if several else "The regulator"
            verdict = {True: "approves", False: "does not approve", None: "has no verdict"}
            under = f" under the design {each.design}" * bool(each.design)
            threshold = threshold_text(each.threshold)
            yield f"{who} {verdict[each.approved]}{under} (threshold: {threshold})."
