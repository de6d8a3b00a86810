"""Every figure, for notebooks, reports and the command line, and the means to draw your own."""

from regsim.palette import POLICIES as POLICY_COLOURS
from regsim.palette import design_colours
from regsim.plots.assessments import evidence
from regsim.plots.canvas import band, canvas, image, legend, save
from regsim.plots.drugs import choices, effects
from regsim.plots.markets import calibration, firms, history, policies
from regsim.plots.solutions import penalty, schedules, tornado
from regsim.plots.sweeps import gain_map, gains, mechanism_map, utilities
from regsim.plots.trials import boundaries

__all__ = [
    "POLICY_COLOURS",
    "band",
    "boundaries",
    "calibration",
    "canvas",
    "choices",
    "design_colours",
    "effects",
    "evidence",
    "firms",
    "gain_map",
    "gains",
    "history",
    "image",
    "legend",
    "mechanism_map",
    "penalty",
    "policies",
    "save",
    "schedules",
    "tornado",
    "utilities",
]
