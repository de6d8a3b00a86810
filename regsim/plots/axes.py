"""An axis for a varied setting, whose values may be numbers, words or whole tables."""

import re
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from regsim.plots.canvas import fitted
from regsim.scenario.files import value_text

MOST_TICKS = 12


class Places(NamedTuple):
    centres: np.ndarray
    edges: np.ndarray


def is_scale(values: "pd.Index[Any]") -> bool:
    """Whether the distances between the values mean something."""
    return values.dtype.kind in "iuf" and len(values) > 1 and bool(np.isfinite(values).all())


def lay_out(panel: Axes, axis: Literal["x", "y"], values: "pd.Index[Any]", label: str) -> Places:
    """Put the values along an axis: on a plain scale, a log scale, or one after another."""
    panel.set(**{f"{axis}label": fitted(label, 44)})
    set_ticks = getattr(panel, f"set_{axis}ticks")
    if not is_scale(values):
        centres, shown = np.arange(len(values)), slice(None, None, -(-len(values) // MOST_TICKS))
        names = _names(values, 20 if axis == "y" else max(36 // len(values), 10))[shown]
        crowded = axis == "x" and len(names) * max(map(len, "\n".join(names).split("\n"))) > 36
        set_ticks(centres[shown], names, rotation=90 if crowded else 0)
        return Places(centres, np.arange(len(values) + 1) - 0.5)
    centres = values.to_numpy(float)
    spaced, edges = centres, _edges(centres)
    if centres[0] > 0 and _unevenness(np.log(centres)) < _unevenness(centres):
        panel.set(**{f"{axis}scale": "log"})
        spaced, edges = np.log(centres), np.exp(_edges(np.log(centres)))
    if np.diff(spaced).min() > np.ptp(spaced) / 6:  # there is room to name each value
        set_ticks(centres)
        set_ticks([], minor=True)
    elif spaced is centres:
        panel.locator_params(axis, nbins=5)
    return Places(centres, edges)


def _unevenness(centres: np.ndarray) -> float:
    return np.diff(centres).max() / np.diff(centres).min()


def _edges(centres: np.ndarray) -> np.ndarray:
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def _names(values: "pd.Index[Any]", width: int) -> list[str]:
    names = [value_text(value) for value in values]
    if all(name.startswith(("{", "[")) for name in names):
        # Tables are long and much alike, so name each by the entries that set it apart.
        entries = [re.sub(r'[][{}"]', "", name).split(", ") for name in names]
        common = set(entries[0]).intersection(*entries)
        names = [", ".join([e for e in each if e not in common] or each) for each in entries]
    return [fitted(name, width, 4) for name in names]
