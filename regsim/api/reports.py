"""One self-contained HTML page for a result or an assessment."""

import base64
from collections.abc import Callable, Iterable
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from regsim.assessment.findings import Assessment
from regsim.errors import InputError
from regsim.outputs import check_file, write_file
from regsim.plots.assessments import evidence
from regsim.plots.canvas import for_phone, image
from regsim.plots.reports import Captioned, plots_of
from regsim.results.folders import REPORT, Folder, is_report, load
from regsim.results.result import Result
from regsim.text import expanded
from regsim.views.assessment_page import assessment_page
from regsim.views.markup import TEMPLATES
from regsim.views.result_page import result_page


class Picture(NamedTuple):
    """A plot in two layouts, each as an address that holds the image itself."""

    wide: str
    narrow: str
    inches: float
    caption: str


def report(
    source: Folder | Result | Assessment, out: Folder | None = None, *, force: bool = False
) -> Path:
    """Write the page, and return its path. For a folder that is FOLDER/report.html by default."""
    page = expanded(out or REPORT)
    if isinstance(source, str | PathLike):
        if out is None:  # the folder's own report follows from its tables, so nothing is lost
            page = expanded(source) / REPORT
            force = force or is_report(page)
        source = load(source)
    elif not isinstance(source, Result | Assessment):
        raise InputError(
            f"source: give a result folder, a run or an assessment, not a {type(source).__name__}; "
            "`compare` and `sweep` write a folder with out="
        )
    check_file(page, force)
    if isinstance(source, Assessment):
        contents = assessment_page(source)
        pictures = _pictures(lambda: [(evidence(source), contents["caption"])])
    else:
        pictures = _pictures(lambda: plots_of(source))
        contents = result_page(source, (picture.caption for picture in pictures))
    html = TEMPLATES.get_template("report.html").render(
        contents, pictures=pictures, version=version("regsim")
    )
    write_file(page, html.encode(errors="replace"))
    return page


def _pictures(draw: Callable[[], Iterable[Captioned]]) -> list[Picture]:
    with for_phone():
        stacked = [_embedded(figure) for figure, _ in draw()]
    return [
        Picture(_embedded(figure), narrow, round(figure.get_figwidth(), 1), caption)
        for (figure, caption), narrow in zip(draw(), stacked, strict=True)
    ]


def _embedded(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(image(figure, 'svg')).decode()}"
