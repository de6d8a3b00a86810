"""Gauss-Legendre panels: the nodes on which regsim integrates over effects and pilot results."""

import numpy as np

from regsim.trials.arrays import Floats

PANEL_SIZE = 12
POINTS, WEIGHTS = np.polynomial.legendre.leggauss(PANEL_SIZE)
"""For the panel from -1 to 1."""

INTERPOLATION = np.linalg.inv(np.vander(POINTS, increasing=True))
"""Turns the values at POINTS into their polynomial's coefficients, lowest power first."""


def panel_nodes(edges: Floats) -> tuple[Floats, Floats]:
    """The nodes and weights between each pair of neighbouring edges, by [panel][node]."""
    half = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + half * (1 + POINTS), half * WEIGHTS


def interpolation_weights(points: Floats) -> Floats:
    """By [point][node]: what each node's value counts for at points from -1 to 1."""
    return np.vander(points, PANEL_SIZE, increasing=True) @ INTERPOLATION


def halved(edges: Floats, panels: np.ndarray) -> Floats:
    """The edges with some panels cut in two."""
    middles = (edges[:-1] + edges[1:]) / 2
    return np.unique(np.concatenate([edges, middles[panels]]))
