"""Figures of sweeps. Settings that are not on an axis are averaged over."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import FuncNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from regsim.errors import unknown
from regsim.palette import BLACK, GREY, MECHANISMS, POLICIES, policy_colours
from regsim.plots.axes import Places, lay_out
from regsim.plots.canvas import band, canvas, legend
from regsim.results.pooling import policies_in, pooled, varied_keys

GAINS = {"ban_gain": "ban − naive", "penalty_gain": "optimal − uniform"}
FAILED = "0.6"
CONDITION = "the paper's condition, Δ0·P·W > Δa,"


def _by(points: pd.DataFrame, keys: list[str]) -> Any:
    """The points, grouped by `keys`. Numbers rise, and other values keep the sweep's order."""
    table, firsts = pooled(points), points.groupby("point").first()
    for key in keys:  # taken from `points`, to which the user may have added a column
        if key not in firsts:
            raise unknown("setting", key, varied_keys(points))
        values = firsts[key].to_numpy()
        table[key] = values if values.dtype != object else pd.Categorical(values, pd.unique(values))
    table["holds"] = np.asarray(firsts.get("condition_holds", np.nan), float)
    return table.groupby(keys, observed=True)


def _averaged(points: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    # Points share their seeds, so averaging them is not counted as shrinking the error.
    return _by(points, keys).mean(numeric_only=True)


def _series(panel: Axes, at: Places, table: pd.DataFrame, name: str, **style: Any) -> Any:
    if table.index.dtype.kind in "iuf" and len(table) > 1:
        marker = "o" * (len(table) < 15 or bool(table[name].isna().any()))
        return band(
            panel, at.centres, table[name], table[f"{name}_se"], marker=marker, ms=4, **style
        )
    panel.set_xlim(at.edges[0], at.edges[-1])  # words have no order, so no line joins them
    return panel.errorbar(
        at.centres, table[name], 2 * table[f"{name}_se"], fmt="o", color=style["color"]
    )


def utilities(points: pd.DataFrame, x: str, label: str | None = None) -> Figure:
    """From `sweep`: each policy's utility against one setting."""
    table, key = _averaged(points, [x]), {}
    with canvas(size=(6.4, 3.9)) as (figure, (panel,)):
        at = lay_out(panel, "x", table.index, label or x)
        for index, (policy, colour) in enumerate(policy_colours(policies_in(points)).items()):
            # Policies often coincide, so lines get dashes and separate points step aside.
            aside = 0.08 * (index - 1.5) * (table.index.dtype.kind not in "iuf" or len(table) < 2)
            here, dashes = at._replace(centres=at.centres + aside), "--" if index >= 3 else "-"
            key[policy] = _series(panel, here, table, policy, color=colour, ls=dashes)
        panel.set_ylabel("utility per drug")
        legend(figure, key)
    return figure


def gains(points: pd.DataFrame, x: str, label: str | None = None) -> Figure:
    """From `sweep`: both answers against one setting, with their paired errors."""
    table = _averaged(points, [x])
    with canvas(2, size=(4.8, 3.4)) as (figure, panels):
        for panel, name, policy in zip(panels, GAINS, ("ban", "optimal"), strict=True):
            panel.axhline(0, color=GREY, lw=0.8)
            at = lay_out(panel, "x", table.index, label or x)
            _series(panel, at, table, name, color=POLICIES[policy])
            panel.set(title=GAINS[name], ylabel="gain per drug")
    return figure


def gain_map(points: pd.DataFrame, x: str, y: str, labels: tuple[str, str] | None = None) -> Figure:
    """From `sweep`: both answers over two settings, hatched where the paper's condition fails."""
    table, key = _averaged(points, [y, x]), dict[str, Any]()
    with canvas(2, size=(5.2, 4.2)) as (figure, panels):
        for panel, (name, title) in zip(panels, GAINS.items(), strict=True):
            values, errors = table[name].unstack(), table[f"{name}_se"].unstack()
            across, up = _grid(panel, values, labels or (x, y))
            _shade(figure, panel, across, up, values.to_numpy())
            rows, columns = np.nonzero((errors > 0) & (values.abs() <= 2 * errors))
            if len(rows):
                at, size = (
                    (across.centres[columns], up.centres[rows]),
                    min(90 / max(values.shape), 6),
                )
                (dots,) = panel.plot(*at, "o", color=BLACK, mec="white", mew=0.5, ms=size)
                key["within two standard errors of 0"] = dots
            key |= _condition(panel, across, up, table.holds.unstack().to_numpy())
            panel.set_title(title)
        legend(figure, key | _failures(values))
    return figure


def mechanism_map(
    points: pd.DataFrame, x: str, y: str, labels: tuple[str, str] | None = None
) -> Figure:
    """From `sweep`: how the optimal policy improves on the naive one, over two settings."""
    mechanisms = _by(points, [y, x]).mechanism
    found = mechanisms.first().mask(mechanisms.nunique() > 1, "it depends on other settings")
    names = [name for name in (*MECHANISMS, "it depends on other settings") if name in set(found)]
    colours = [MECHANISMS.get(name, "white") for name in names]
    codes = found.map({name: index for index, name in enumerate(names)}).astype(float).unstack()
    with canvas(size=(6, 4.2)) as (figure, (panel,)):
        across, up = _grid(panel, codes, labels or (x, y))
        shades = ListedColormap(colours)
        panel.pcolormesh(across.edges, up.edges, codes, cmap=shades, vmin=0, vmax=len(names))
        panel.set_title("How the optimal policy works")
        key = {name: Patch(fc=fc, ec=GREY) for name, fc in zip(names, colours, strict=True)}
        legend(figure, key | _failures(codes))
    return figure


def _grid(panel: Axes, values: pd.DataFrame, labels: tuple[str, str]) -> tuple[Places, Places]:
    panel.set_facecolor(FAILED)  # it shows through where there is no value
    across = lay_out(panel, "x", values.columns, labels[0])
    return across, lay_out(panel, "y", values.index, labels[1])


def _failures(values: pd.DataFrame) -> dict[str, Patch]:
    return {"no result": Patch(color=FAILED)} if values.isna().any(axis=None) else {}


def _shade(figure: Figure, panel: Axes, across: Places, up: Places, values: np.ndarray) -> None:
    # On a square-root scale, a small loss still shows beside a large gain.
    reach = np.nanmax(abs(values), initial=1e-4)
    roots = (lambda v: np.sign(v) * np.sqrt(abs(v)), lambda root: root * abs(root))
    mesh = panel.pcolormesh(
        across.edges, up.edges, values,
        cmap="RdBu", norm=FuncNorm(roots, -1.3 * reach, 1.3 * reach), rasterized=True,
    )  # fmt: skip
    low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=reach / 20)
    bar = figure.colorbar(mesh, ax=panel, label="gain per drug")
    steps = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, reach))
    ticks = np.unique(np.outer([-1, 1], [steps[1] / 10, *steps])) + 0.0
    bar.set_ticks(ticks.tolist(), labels=[f"{tick:.3g}".replace("-", "−") for tick in ticks])
    bar.ax.set_ylim(low, high)


def _condition(panel: Axes, across: Places, up: Places, holds: np.ndarray) -> dict[str, Patch]:
    """`holds` is the share of each cell's points at which the paper's condition holds."""
    if not (holds == 0).any():
        everywhere = set(holds[~np.isnan(holds)]) == {1}
        return {f"{CONDITION} holds everywhere": Patch(alpha=0)} if everywhere else {}
    style: Any = {"hatch": "///", "facecolor": "none", "edgecolor": "0.25", "linewidth": 0}
    rows, columns = np.nonzero(holds == 0)
    xs = across.edges[np.transpose([columns, columns + 1, columns + 1, columns])]
    ys = up.edges[np.transpose([rows, rows, rows + 1, rows + 1])]
    panel.add_collection(PolyCollection(list(np.stack([xs, ys], axis=-1)), **style))
    return {f"{CONDITION} fails": Patch(**style)}
