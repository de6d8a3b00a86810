"""One self-contained HTML page for a result or an assessment."""

import base64
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w
from matplotlib.figure import Figure

from regsim import plots
from regsim.assessment.assessing import Assessment
from regsim.outputs import check_file, write_file
from regsim.results.folders import REPORT, Folder, load
from regsim.results.pooling import varied_keys
from regsim.results.result import Result
from regsim.views.assessments import assessment_view
from regsim.views.markup import TEMPLATES
from regsim.views.results import result_view

Captioned = tuple[Figure, str]


def report(
    source: Folder | Result | Assessment, out: Folder | None = None, *, force: bool = False
) -> Path:
    """Write the page, and return its path. For a folder that is FOLDER/report.html by default."""
    page = Path(out or REPORT).expanduser()
    if not isinstance(source, Result | Assessment):
        if out is None:  # the folder's own report follows from its tables, so nothing is lost
            page, force = Path(source).expanduser() / REPORT, True
        source = load(source)
    check_file(page, force)
    if isinstance(source, Assessment):
        title, sections = source.title, assessment_view(source)
        context: dict[str, Any] = {"lead": sections[:2], "sections": sections[2:]}
        drawn = source.series or source.path
        figures: Iterable[Captioned] = (
            [(plots.evidence(source), "The evidence as it accrued.")] if drawn else []
        )
    else:
        title, sections, figures = source.scenario["title"], result_view(source), _figures(source)
        settings = {"sweep": source.manifest.sweep} if source.manifest.sweep else {}
        context = {"lead": sections[-1:], "sections": sections[:-1]}
        context |= {"scenario": tomli_w.dumps(source.scenario), "sweep": tomli_w.dumps(settings)}
    images = [(base64.b64encode(plots.image(f, "png")).decode(), caption) for f, caption in figures]
    template = TEMPLATES.get_template("report.html")
    html = template.render(title=title, images=images, version=version("regsim"), **context)
    write_file(page, html.encode(errors="replace"))
    return page


def _figures(result: Result) -> Iterator[Captioned]:
    bands = "Bands and bars are two standard errors."
    if result.manifest.kind == "comparison":
        yield plots.policies(result.comparison), f"Every policy on the same drugs. {bands}"
    elif result.manifest.kind == "run":
        if "rounds" in result.tables:
            yield plots.history(result), f"The run, round by round. {bands}"
        if len(result.calibration):
            caption = "A calibrated reader lies on the diagonal."
            yield plots.calibration(result.calibration), f"{caption} {bands}"
    elif result.points.utility.notna().any():
        points = result.points
        keys = sorted(varied_keys(points), key=lambda key: -points[key].nunique())
        keys = [key for key in keys if points[key].nunique() > 1] or keys[:1]
        if len(keys) > 1:
            rest = f" Averaged over {', '.join(keys[2:])}." * (len(keys) > 2)
            yield plots.gain_map(points, keys[0], keys[1]), f"Where a penalty pays.{rest}"
        for key in keys:
            rest = " Averaged over the other settings." * (len(keys) > 1)
            yield plots.utilities(points, key), f"Each policy against {key}.{rest} {bands}"
