"""The house style. Figures are made without pyplot, and the style never leaks out of them."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from regsim.outputs import check_plot_file, write_file
from regsim.palette import CYCLE
from regsim.text import expanded

STYLE: Any = {
    "axes.prop_cycle": cycler(color=CYCLE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.wspace": 0.05,
    "font.size": 10,
    "hatch.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.parse_math": False,  # a name with dollar signs in it is just a name
}


class ShownFigure(Figure):
    """A figure that a notebook shows as a picture."""

    def draw(self, renderer: Any) -> None:
        with mpl.rc_context(STYLE):  # ticks are made on demand, and must get the style too
            super().draw(renderer)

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


def _plain_powers(axis: Axis) -> None:
    decades = np.ptp(np.log10(axis.get_view_interval()))
    if decades < 2.5 and isinstance(axis.get_major_locator(), LogLocator):
        subs = (1, 1.5, 2, 3, 5, 7) if decades < 1 else (1, 2, 5) if decades < 1.8 else (1, 3)
        axis.set_major_locator(LogLocator(subs=subs))
    axis.set_major_formatter(FuncFormatter(_as_power if decades > 4 else _as_number))
    axis.set_minor_formatter(NullFormatter())


def _as_number(value: float, _: int) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e7 else f"{value:g}"


def _as_power(value: float, _: int) -> str:
    exponent = round(np.log10(value))
    raised = str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"10{raised}" if abs(exponent) > 2 and value == 10.0**exponent else f"{value:g}"


def band(panel: Axes, x: Any, y: Any, se: Any, **line: Any) -> Any:
    """Draw a line within two standard errors, and return the line."""
    (drawn,) = panel.plot(x, y, **line)
    if np.any(np.greater(se, 0)):
        panel.fill_between(x, y - 2 * se, y + 2 * se, color=drawn.get_color(), alpha=0.2, lw=0)
    return drawn


def fitted(name: Any, width: int = 28, lines: int = 3) -> str:
    """A user's name, wrapped and cut so that it cannot squeeze out the panels."""
    return textwrap.fill(str(name), width, max_lines=lines, placeholder="…")


def legend(figure: Figure, entries: Mapping[str, Any]) -> None:
    """A key below the panels, in as many columns as fit."""
    names = [fitted(name, 60) for name in entries]
    if not names:
        return
    inches = 0.7 + 0.07 * max(len(line) for name in names for line in name.split("\n"))
    columns = max(int(figure.get_figwidth() / inches), 1)
    blanks = [" "] * len(names)  # matplotlib may skip a label that starts with an underscore
    key = figure.legend(entries.values(), blanks, loc="outside lower center", ncols=columns)
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set_text(name)


def image(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the picture shows that itself
        figure.savefig(file, format=format, dpi=110)
    return file.getvalue()


def save(figure: Figure, file: str | PathLike[str]) -> None:
    """Write a .png, .svg or .pdf."""
    path = expanded(file)
    check_plot_file(path, force=True)
    write_file(path, image(figure, path.suffix[1:].lower()))
