"""Every figure, for notebooks, reports and the command line. Each function returns a Figure."""

from regsim.plots.canvas import canvas, image, save
from regsim.plots.markets import calibration, history, policies
from regsim.plots.solutions import penalty, tornado
from regsim.plots.sweeps import gain_map, utilities
from regsim.plots.trials import boundaries, evidence

__all__ = [
    "boundaries",
    "calibration",
    "canvas",
    "evidence",
    "gain_map",
    "history",
    "image",
    "penalty",
    "policies",
    "save",
    "tornado",
    "utilities",
]
