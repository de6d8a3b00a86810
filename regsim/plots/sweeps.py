"""Figures of sweeps. A setting that is not on an axis gets panels for each of its values."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection, QuadMesh
from matplotlib.colors import FuncNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from regsim.errors import InputError, unknown
from regsim.palette import BLACK, GREY, MECHANISMS, POLICIES, policy_colours
from regsim.plots.axes import Places, is_scale, lay_out
from regsim.plots.canvas import DASHES, Key, band, canvas, fitted, legend, multiples
from regsim.results.pooling import GAINS, gains_in, policies_in, pooled, slices, varied_keys
from regsim.views.wording import listed

MOST_SLICES = 12
FAILED = "failed, so no result"
CONDITION = "the paper's condition, Δ0·P·W > Δa,"


def _tables(points: pd.DataFrame, keys: list[str]) -> dict[str, pd.DataFrame]:
    """For each slice, its points by `keys`. Numbers rise; other values keep the sweep's order."""
    table, firsts = pooled(points), points.groupby("point").first()
    for key in keys:  # taken from `points`, to which the user may have added a column
        if key not in firsts:
            raise unknown("setting", key, varied_keys(points))
        values = firsts[key].to_numpy()
        table[key] = values if values.dtype != object else pd.Categorical(values, pd.unique(values))
    table["holds"] = np.asarray(firsts.get("condition_holds", np.nan), float)
    cells = table.groupby(keys, observed=True)
    others = [key for key in varied_keys(points) if cells[key].nunique().max() > 1]
    parts = slices(table, others)
    if len(parts) > MOST_SLICES:
        raise InputError(
            f"points: {len(parts):,} values of {listed(others)} are too many to draw side by "
            f"side; select the rows of at most {MOST_SLICES}"
        )
    return {where: part.groupby(keys, observed=True).first() for where, part in parts.items()}


def _title(panel: Axes, *lines: str) -> None:
    panel.set_title("\n".join(fitted(line, 38) for line in lines if line))


def _series(panel: Axes, at: Places, table: pd.DataFrame, name: str, **style: Any) -> Any:
    values, errors = table[name], table[f"{name}_se"]
    if is_scale(table.index):
        marker = "o" if len(table) < 15 or values.isna().any() else ""
        return band(panel, at.centres, values, errors, marker=marker, ms=4, **style)
    panel.set_xlim(at.edges[0], at.edges[-1])  # words have no order, so no line joins them
    return panel.errorbar(at.centres, values, 2 * errors, fmt="o", color=style["color"])


def _failures_along(panel: Axes, at: Places, table: pd.DataFrame) -> Key:
    places = at.centres[table.naive.isna()]
    if not len(places):
        return {}
    on_axis: Any = {"transform": panel.get_xaxis_transform(), "clip_on": False}
    return {FAILED: panel.plot(places, np.zeros(len(places)), "x", color=BLACK, ms=8, **on_axis)[0]}


def utilities(points: pd.DataFrame, x: str, label: str | None = None) -> Figure:
    """From `sweep`: each policy's utility against one setting."""
    tables, colours = _tables(points, [x]), policy_colours(policies_in(points))
    with multiples(len(tables), (6.4, 3.9), (3.7, 3.1), sharey=True) as (figure, panels):
        key = Key()
        for panel, (where, table) in zip(panels, tables.items(), strict=True):
            at = lay_out(panel, "x", table.index, label or x)
            # Policies often coincide, so lines get dashes and separate points step aside.
            reach = 0 if is_scale(table.index) else 0.2
            asides = np.linspace(-reach, reach, len(colours))
            for index, (policy, colour) in enumerate(colours.items()):
                here = at._replace(centres=at.centres + asides[index])
                dashes = DASHES[index // 3 % len(DASHES)]
                key[policy] = _series(panel, here, table, policy, color=colour, ls=dashes)
            key |= _failures_along(panel, at, table)
            panel.set_ylabel("utility per drug")
            _title(panel, where)
        legend(figure, key)
    return figure


def gains(points: pd.DataFrame, x: str, label: str | None = None) -> Figure:
    """From `sweep`: each answer against one setting, with its paired errors."""
    tables, names, key = _tables(points, [x]), gains_in(points), Key()
    with canvas(len(names), len(tables), (9.6 / len(names), 3.4)) as (figure, panels):
        for panel, (where, name) in zip(panels, product(tables, names), strict=True):
            panel.axhline(0, color=GREY, lw=0.8)
            at = lay_out(panel, "x", tables[where].index, label or x)
            _series(panel, at, tables[where], name, color=POLICIES[GAINS[name][0]])
            key |= _failures_along(panel, at, tables[where])
            panel.set_ylabel("gain per drug")
            _title(panel, " − ".join(GAINS[name]), where)
        legend(figure, key)
    return figure


def gain_map(points: pd.DataFrame, x: str, y: str, labels: tuple[str, str] | None = None) -> Figure:
    """From `sweep`: each answer over two settings, hatched where the paper's condition fails."""
    tables, names, key = _tables(points, [y, x]), gains_in(points), Key()
    everything = pd.concat(tables.values())
    size = (5.2, 4.2) if len(names) == 2 else (4.2, 3.7)
    with canvas(len(names), len(tables), size) as (figure, panels):
        for panel, (where, name) in zip(panels, product(tables, names), strict=True):
            table = tables[where]
            values, errors = table[name].unstack(), table[f"{name}_se"].unstack()
            cells = _Map(panel, values, labels or (x, y), key)
            _colour_by_gain(figure, cells, everything[name].to_numpy())
            cells.hatch(f"{CONDITION} fails", table.holds.unstack().eq(0))
            unsure = (errors > 0) & (values.abs() <= 2 * errors)
            cells.mark("within two standard errors of 0", unsure, "o")
            cells.mark(FAILED, values.isna(), "X")
            _title(panel, " − ".join(GAINS[name]), where)
        if set(everything.holds.dropna()) == {1}:
            key[f"{CONDITION} holds everywhere"] = Patch(alpha=0)
        legend(figure, key)
    return figure


def mechanism_map(
    points: pd.DataFrame, x: str, y: str, labels: tuple[str, str] | None = None
) -> Figure:
    """From `sweep`: how the optimal policy improves on the naive one, over two settings."""
    tables = _tables(points, [y, x])
    names = [name for name in MECHANISMS if name in set(points.mechanism)]
    shades = ListedColormap([MECHANISMS[name] for name in names])
    key: Key = {name: Patch(fc=MECHANISMS[name], ec=GREY) for name in names}
    with multiples(len(tables), (6, 4.2), (3.7, 3.3)) as (figure, panels):
        for panel, (where, table) in zip(panels, tables.items(), strict=True):
            codes = table.mechanism.map(names.index, na_action="ignore").astype(float).unstack()
            cells = _Map(panel, codes, labels or (x, y), key)
            cells.fill(cmap=shades, vmin=0, vmax=len(names))
            cells.mark(FAILED, codes.isna(), "X")
            _title(panel, "How the optimal policy works", where)
        legend(figure, key)
    return figure


class _Map:
    """A panel with a cell for each of `values`. What is drawn over the cells enters the key."""

    def __init__(
        self, panel: Axes, values: pd.DataFrame, labels: tuple[str, str], key: Key
    ) -> None:
        self.panel, self._values, self._key = panel, values, key
        self._x = lay_out(panel, "x", values.columns, labels[0])
        self._y = lay_out(panel, "y", values.index, labels[1])
        panel.set_facecolor("0.75")  # it shows through where there is no value

    def fill(self, **colouring: Any) -> QuadMesh:
        x, y = self._x.edges, self._y.edges
        return self.panel.pcolormesh(x, y, self._values, rasterized=True, **colouring)

    def mark(self, name: str, cells: pd.DataFrame, marker: str) -> None:
        rows, columns = np.nonzero(cells)
        if len(rows):
            x, y, size = self._x.centres[columns], self._y.centres[rows], 90 / max(cells.shape)
            style: Any = {"color": BLACK, "mec": "white", "mew": 0.5, "ms": min(size, 7)}
            (self._key[name],) = self.panel.plot(x, y, marker, **style)

    def hatch(self, name: str, cells: pd.DataFrame) -> None:
        rows, columns = np.nonzero(cells)
        if len(rows):
            style: Any = {"hatch": "///", "facecolor": "none", "edgecolor": "0.25", "linewidth": 0}
            xs = self._x.edges[np.transpose([columns, columns + 1, columns + 1, columns])]
            ys = self._y.edges[np.transpose([rows, rows, rows + 1, rows + 1])]
            self.panel.add_collection(PolyCollection(list(np.stack([xs, ys], axis=-1)), **style))
            self._key[name] = Patch(**style)


def _colour_by_gain(figure: Figure, cells: _Map, scale: np.ndarray) -> None:
    """`scale` holds the values of all the panels that are to be compared with this one."""
    # On a square-root scale, a small loss still shows beside a large gain.
    reach = np.nanmax(abs(scale), initial=1e-4)
    roots = (lambda v: np.sign(v) * np.sqrt(abs(v)), lambda root: root * abs(root))
    mesh = cells.fill(cmap="RdBu", norm=FuncNorm(roots, -1.3 * reach, 1.3 * reach))
    low, high = np.nanmin(scale, initial=0), np.nanmax(scale, initial=reach / 20)
    bar = figure.colorbar(mesh, ax=cells.panel, label="gain per drug")
    steps = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, reach))
    ticks = np.unique(np.outer([-1, 1], [steps[1] / 10, *steps])) + 0.0
    bar.set_ticks(ticks.tolist(), labels=[f"{tick:.3g}".replace("-", "−") for tick in ticks])
    bar.ax.set_ylim(low, high)
