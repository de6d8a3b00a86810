"""The effect that the data suggest, given the effects that new drugs are known to have."""

import math

import numpy as np
import scipy

from regsim.assessment.evidence import Evidence
from regsim.assessment.findings import Estimate
from regsim.assessment.samples import MISS
from regsim.scenario.effects import Effects
from regsim.trials.arrays import Floats
from regsim.trials.panels import panel_nodes
from regsim.trials.spreads import FAR_TAIL


def shrunken_estimate(evidence: Evidence, effects: Effects, logged: bool) -> Estimate | None:
    """The posterior mean, or that of the log, and the central 95% of the posterior.

    None if the data point beyond the effects that the table keeps.
    """
    values = np.array(effects.values)
    chances = evidence.updated(values, effects.chance)
    order = values.argsort()
    below, above = effects.chance[order].cumsum(), effects.chance[order][::-1].cumsum()[::-1]
    if effects.continua and chances[order][np.minimum(below, above) < 100 * FAR_TAIL].sum() > 0.01:
        return None
    starts, ends = _cells(effects)

    def quantile(chance: float) -> float:
        def excess(effect: float) -> float:
            within = np.divide(
                effect - starts, ends - starts, np.sign(effect - starts), where=ends > starts
            )
            return float(chances @ within.clip(0, 1)) - chance

        found = scipy.optimize.bisect(excess, starts.min() - 1, ends.max() + 1, xtol=1e-14)
        atoms = values[(starts == ends) & np.isclose(values, found, rtol=1e-12, atol=1e-13)]
        return float(atoms[0] if len(atoms) else found)

    mean = math.exp(chances @ np.log(values)) if logged else float(chances @ values)
    interval = quantile(MISS), quantile(1 - MISS)
    return Estimate(evidence.estimate.of, mean, interval, "posterior, given the scenario's drugs")


def _cells(effects: Effects) -> tuple[Floats, Floats]:
    """The stretch that each row stands for. A single effect has no width."""
    starts, ends = np.array(effects.values), np.array(effects.values)
    for first, edges in effects.continua:
        widths = panel_nodes(edges)[1]
        rows = slice(first, first + widths.size)
        ends[rows] = (edges[:-1, None] + widths.cumsum(axis=1)).ravel()
        starts[rows] = ends[rows] - widths.ravel()
    return starts, ends
