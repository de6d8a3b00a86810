"""Real data, assessed."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from regsim.assessment import assessing
from regsim.assessment.findings import Assessment
from regsim.views.assessment_notes import caveats_of_assessment, note_of

Arguments = ParamSpec("Arguments")


def _with_notes(find: Callable[Arguments, Assessment]) -> Callable[Arguments, Assessment]:
    @wraps(find)
    def worded(*arguments: Arguments.args, **more: Arguments.kwargs) -> Assessment:
        found = find(*arguments, **more)
        for each in found.judgements:
            each.note = note_of(each, found)
        found.caveats = caveats_of_assessment(found)
        return found

    return worded


assess = _with_notes(assessing.assess)
