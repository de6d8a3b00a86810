"""Figures of sweeps. Settings that are not on an axis are averaged over."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regsim.game.regulators import NAMED_POLICIES
from regsim.palette import BLACK, POLICIES
from regsim.plots.canvas import band, canvas
from regsim.results.pooling import pooled

GAINS = {"ban_gain": "ban − naive", "penalty_gain": "optimal − uniform"}


def _averaged(points: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    table = pooled(points)
    for key in keys:  # such as a column that the user derived from a varied key
        table[key] = points.groupby("point")[key].first().to_numpy()
    # Points share their seeds, so averaging them is not counted as shrinking the error.
    return table.groupby(keys).mean(numeric_only=True)


def _positions(panel: Axes, axis: str, values: "pd.Index[Any]", label: str) -> np.ndarray:
    """Where the values go along an axis: on a plain scale, a log scale, or one after another."""
    panel.set(**{f"{axis}label": label})
    if values.dtype.kind not in "iuf" or not np.isfinite(values).all() or len(values) < 5:
        names = [f"{v:.4g}" if isinstance(v, float) else str(v)[:24] for v in values]
        getattr(panel, f"set_{axis}ticks")(range(len(values)), names)
        return np.arange(len(values))
    if values[0] > 0 and np.diff(values).max() > 8 * np.diff(values).min():
        panel.set(**{f"{axis}scale": "log"})
    return values.to_numpy(float)


def utilities(points: pd.DataFrame, x: str, label: str | None = None) -> Figure:
    """From `sweep`: each policy's utility against one setting."""
    table = _averaged(points, [x])
    with canvas(size=(6.4, 3.8)) as (figure, (panel,)):
        at = _positions(panel, "x", table.index, label or x)
        for policy, dashes in zip(NAMED_POLICIES, ("-", "-", "-", "--"), strict=True):
            style = {
                "color": POLICIES[policy],
                "ls": dashes,
                "marker": "o" * (len(at) < 15),
                "ms": 4,
            }
            band(panel, at, table[policy], table[f"{policy}_se"], label=policy, **style)
        panel.set_ylabel("utility per drug")
        figure.legend(loc="outside right upper")
    return figure


def gain_map(points: pd.DataFrame, x: str, y: str, labels: tuple[str, str] | None = None) -> Figure:
    """From `sweep`: both answers over two settings, with the paper's condition drawn on top."""
    table, labels = _averaged(points, [y, x]), labels or (x, y)
    with canvas(2, size=(5.2, 4.1)) as (figure, panels):
        key = {}
        for panel, (name, title) in zip(panels, GAINS.items(), strict=True):
            gains, errors = table[name].unstack(), table[f"{name}_se"].unstack()
            across = _positions(panel, "x", gains.columns, labels[0])
            up = _positions(panel, "y", gains.index, labels[1])
            norm = CenteredNorm(0, max(np.nanmax(np.abs(gains)), 1e-4))
            mesh = panel.pcolormesh(
                _edges(across, panel.get_xscale()), _edges(up, panel.get_yscale()), gains,
                cmap="RdBu", norm=norm, rasterized=True,
            )  # fmt: skip
            figure.colorbar(mesh, ax=panel, label="utility per drug")
            unsure = np.nonzero((errors > 0) & (gains.abs() <= 2 * errors))
            if len(unsure[0]):
                (dots,) = panel.plot(across[unsure[1]], up[unsure[0]], ".", color=BLACK, ms=3)
                key["within two standard errors of 0"] = dots
            margin = table.get("condition_margin")
            if margin is not None and min(gains.shape) > 1 and margin.min() < 0 < margin.max():
                panel.contour(across, up, margin.unstack(), [0], colors=BLACK, linewidths=1)
                key["the edge of the paper's condition, Δ0·P·W = Δa"] = Line2D(
                    [], [], color=BLACK, lw=1
                )
            panel.set_title(title)
        if key:
            figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=2)
    return figure


def _edges(centres: np.ndarray, scale: str) -> np.ndarray:
    if scale == "log":
        return np.exp(_edges(np.log(centres), "linear"))
    if len(centres) == 1:
        return centres + np.array([-0.5, 0.5])
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2
