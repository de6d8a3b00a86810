"""The house style. Figures are made without pyplot, and the style never leaks out of them."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from os import PathLike
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from rich.cells import cell_len

from regsim.outputs import check_plot_file, write_file
from regsim.palette import CYCLE
from regsim.text import expanded

Size = tuple[float, float]
Key = dict[str, Any]
"""For `legend`: each name, and the mark that it stands for."""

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
    "svg.fonttype": "none",  # text stays text, which a browser can draw in any script
    "svg.hashsalt": "regsim",  # the same figure gives the same file
    "text.parse_math": False,  # a name with dollar signs in it is just a name
}
# Matplotlib's own font has no Chinese, Japanese or Korean. Most systems have one of these.
OTHER_FONTS = (
    "Noto Sans CJK JP", "IPAGothic", "WenQuanYi Zen Hei", "Hiragino Sans", "Arial Unicode MS",
    "Yu Gothic", "Microsoft YaHei", "Malgun Gothic",
)  # fmt: skip
PHONE_WIDTH = 3.9  # inches
DASHES = ("-", "--", ":", "-.")

_for_phone = ContextVar("for_phone", default=False)


@cache
def _style() -> Any:
    installed = get_font_names()
    others = [name for name in OTHER_FONTS if name in installed]
    return STYLE | {"font.family": ["DejaVu Sans", *others, "sans-serif"]}


@contextmanager
def for_phone() -> Iterator[None]:
    """Figures made within the block are narrow, with their panels one above another."""
    before = _for_phone.set(True)
    try:
        yield
    finally:
        _for_phone.reset(before)


class ShownFigure(Figure):
    """A figure that a notebook shows as a picture."""

    def draw(self, renderer: Any) -> None:
        with mpl.rc_context(_style()):  # ticks are made on demand, and must get the style too
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return image(self, "png")


@contextmanager
def canvas(
    columns: int = 1, rows: int = 1, size: Size = (4.8, 3.5), **shared: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure and its panels, each of `size` inches, to draw on within the block."""
    if _for_phone.get():
        columns, rows, size = 1, columns * rows, (PHONE_WIDTH, size[1])
    with mpl.rc_context(_style()):
        figure = ShownFigure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        panels = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
        yield figure, panels
        for panel in panels:
            for axis in (panel.xaxis, panel.yaxis):
                if axis.get_scale() == "log":
                    _plain_powers(axis)
            if _for_phone.get():
                lines = panel.get_title("left").split("\n")
                panel.set_title("\n".join(textwrap.fill(line, 32) for line in lines), fontsize=10)
                panel.tick_params(labelbottom=True)  # even where panels share that axis


@contextmanager
def multiples(
    count: int, alone: Size, among_others: Size, most_columns: int = 3, **shared: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A canvas with `count` like panels of one size or the other, in rows as full as can be."""
    size = alone if count == 1 else among_others
    rows = count if _for_phone.get() else -(-count // most_columns)
    with canvas(-(-count // rows), rows, size, **shared) as (figure, panels):
        for spare in panels[count:]:
            spare.set_axis_off()
        yield figure, panels[:count]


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
    names = [fitted(name, 42 if _for_phone.get() else 60) for name in entries]
    if not names:
        return
    inches = 0.7 + 0.07 * max(cell_len(line) for name in names for line in name.split("\n"))
    columns = max(int(figure.get_figwidth() / inches), 1)
    blanks = [" "] * len(names)  # matplotlib may skip a label that starts with an underscore
    key = figure.legend(entries.values(), blanks, loc="outside lower center", ncols=columns)
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set_text(name)
    # A long key gets room of its own, and does not take the panels'.
    lines = sum(name.count("\n") + 1 for name in names) / columns
    figure.set_figheight(figure.get_figheight() + 0.2 * max(lines - 2, 0))


def image(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(), mpl.rc_context(_style()):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the picture shows that itself
        figure.savefig(file, format=format, dpi=110)
    return file.getvalue()


def save(figure: Figure, file: str | PathLike[str]) -> None:
    """Write a .png, .svg or .pdf."""
    path = expanded(file)
    check_plot_file(path, force=True)
    write_file(path, image(figure, path.suffix[1:].lower()))
