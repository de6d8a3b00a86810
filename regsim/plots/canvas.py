"""The house style. Figures are made without pyplot, and the style never leaks out of them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from regsim.outputs import check_plot_file, write_file
from regsim.palette import CYCLE

STYLE: Any = {
    "axes.prop_cycle": cycler(color=CYCLE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.formatter.useoffset": False,
    "font.size": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.parse_math": False,  # a name with dollar signs in it is just a name
}


class ShownFigure(Figure):
    """A figure that a notebook shows as a picture."""

    def _repr_png_(self) -> bytes:
        return image(self, "png")


@contextmanager
def canvas(
    columns: int = 1, rows: int = 1, size: tuple[float, float] = (4.8, 3.5), **shared: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure and its panels, each of `size` inches, to draw on within the block."""
    with mpl.rc_context(STYLE):
        figure = ShownFigure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        panels = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
        yield figure, panels
        for panel in panels:
            for axis in (panel.xaxis, panel.yaxis):
                if axis.get_scale() == "log":
                    _plain_powers(axis)
        figure.draw_without_rendering()  # ticks are made on demand, and must get the style too


def _plain_powers(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda v, _: f"{v:,.0f}" if 1 <= v < 1e7 else f"{v:g}"))
    axis.set_minor_formatter(NullFormatter())


def band(panel: Axes, x: Any, y: Any, se: Any, **line: Any) -> None:
    """A line within two standard errors."""
    (drawn,) = panel.plot(x, y, **line)
    if np.nanmax(se, initial=0) > 0:
        panel.fill_between(x, y - 2 * se, y + 2 * se, color=drawn.get_color(), alpha=0.2, lw=0)


def image(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the picture shows that itself
        figure.savefig(file, format=format, dpi=110)
    return file.getvalue()


def save(figure: Figure, file: str | PathLike[str]) -> None:
    """Write a .png, .svg or .pdf."""
    path = Path(file)
    check_plot_file(path, force=True)
    write_file(path, image(figure, path.suffix[1:].lower()))
