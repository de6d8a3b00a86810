"""Gauss-Legendre panels: the nodes on which regsim integrates over effects and pilot results."""

import numpy as np

from regsim.trials.arrays import Floats, kernel

PANEL_SIZE = 12
POINTS, WEIGHTS = np.polynomial.legendre.leggauss(PANEL_SIZE)
"""For the panel from -1 to 1."""

_BARYCENTRIC = (-1.0) ** np.arange(PANEL_SIZE) * np.sqrt((1 - POINTS**2) * WEIGHTS)


def panel_nodes(edges: Floats) -> tuple[Floats, Floats]:
    """The nodes and weights between each pair of neighbouring edges, by [panel][node]."""
    half = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + half * (1 + POINTS), half * WEIGHTS


@kernel
def weigh_nodes(point: float, weights: Floats) -> None:
    """Fill in what each node's value counts for at a point from -1 to 1, by interpolation."""
    total = 0.0
    for node in range(PANEL_SIZE):
        distance = point - POINTS[node]
        weights[node] = _BARYCENTRIC[node] / (distance if distance != 0 else 1e-200)
        total += weights[node]
    for node in range(PANEL_SIZE):
        weights[node] /= total


@kernel
def interpolation_weights(points: Floats) -> Floats:
    """The same by [point][node]."""
    weights = np.empty((len(points), PANEL_SIZE))
    for row in range(len(points)):
        weigh_nodes(points[row], weights[row])
    return weights


def halved(edges: Floats, panels: np.ndarray) -> Floats:
    """The edges with some panels cut in two."""
    middles = (edges[:-1] + edges[1:]) / 2
    return np.unique(np.concatenate([edges, middles[panels]]))
