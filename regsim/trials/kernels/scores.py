"""The exact distribution of a normal score under a boundary.

At information I the score is N(drift·I, I), with independent increments. This is the recursion
of Armitage, McPherson and Rowe ("Repeated significance tests on accumulating data"), written for

    survival(y) = P(no earlier stop | the score is now y).

Given y, the previous score lies on a Brownian bridge, within a few bridge deviations of a known
point. So each step is a banded sum, survival stays within [0, 1], and far tails keep their
relative accuracy. Nodes are Gauss-Legendre panels whose width follows the gaps on both sides of a
look, so no spacing of looks needs tuning.
"""

import math

import numpy as np

from regsim.trials.arrays import Floats, Ints, Labels, kernel
from regsim.trials.boundary import APPROVE, CONTINUE, STOP, interval_of

REACH = 7.4  # standard deviations; less than 2e-13 of a normal lies further out
PANEL_NODES = 16
PANEL_WIDTH = 8.0  # standard deviations of the narrowest integrand

_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(PANEL_NODES)
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


@kernel
def _bell(u: float) -> float:
    """exp(-u²/2) to 1e-14 for |u| < 16. Unlike a call to exp, a polynomial vectorises."""
    x = u * u * (-1 / 64)
    y = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880 + x * (1 / 3628800))))
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * y)))))
    for _ in range(5):
        y *= y
    return y


@kernel
def _nodes(
    cuts: Floats, labels: Labels, look: int, low: float, high: float, widest: float
) -> tuple[Floats, Floats]:
    """Quadrature nodes and weights over the scores from `low` to `high` that continue."""
    room = (int(max(high - low, 0) / widest) + labels.shape[1]) * PANEL_NODES
    nodes, weights = np.empty(room), np.empty(room)
    filled = 0
    for i in range(labels.shape[1]):
        start, end = interval_of(cuts, look, i)
        start, end = max(start, low), min(end, high)
        if labels[look, i] == CONTINUE and start < end:
            panels = math.ceil((end - start) / widest)
            half = (end - start) / panels / 2
            for panel in range(panels):
                for j in range(PANEL_NODES):
                    nodes[filled + j] = start + half * (2 * panel + 1 + _POINTS[j])
                    weights[filled + j] = half * _WEIGHTS[j]
                filled += PANEL_NODES
    return nodes[:filled], weights[:filled]


@kernel
def _bridge(before: float, now: float) -> tuple[float, float]:
    """Given the score y now, the one before has mean shrink·y and this standard deviation."""
    shrink = before / now
    return shrink, math.sqrt(shrink * (now - before))


@kernel
def _survival(
    sources: Floats, weighted: Floats, nodes: Floats, before: float, now: float
) -> Floats:
    """Survival at `nodes`, from weight × survival at the previous look's `sources`."""
    if before == 0:
        return np.ones(len(nodes))
    shrink, spread = _bridge(before, now)
    survival, centres = np.zeros(len(nodes)), nodes * (shrink / spread)
    per_spread = 1 / spread
    first = 0
    for start in range(0, len(nodes), PANEL_NODES):
        panel, sums = centres[start : start + PANEL_NODES], survival[start : start + PANEL_NODES]
        while first < len(sources) and sources[first] * per_spread < panel[0] - REACH:
            first += 1
        for source in range(first, len(sources)):
            position = sources[source] * per_spread
            if position > panel[-1] + REACH:
                break
            weight = weighted[source] * per_spread * (1 / _ROOT_TWO_PI)
            for j in range(len(panel)):
                sums[j] += weight * _bell(position - panel[j])
    return survival


@kernel
def _pass_look(
    cuts: Floats, labels: Labels, look: int, information: Floats, drift: float, top: float,
    sources: Floats, weighted: Floats,
) -> tuple[Floats, Floats, Floats]:  # fmt: skip
    """The trials that continue past a look: nodes, weight × survival, and each node's chance.

    The nodes stop `top` standard deviations above the mean.
    """
    before, now = information[look - 1] if look else 0.0, information[look]
    mean, sd = drift * now, math.sqrt(now)
    narrowest = (1 / (now - before) + 1 / (information[look + 1] - now)) ** -0.5
    low, high = mean - REACH * sd, mean + top * sd
    nodes, weights = _nodes(cuts, labels, look, low, high, PANEL_WIDTH * narrowest)
    survival = _survival(sources, weighted, nodes, before, now)
    mass = np.empty(len(nodes))
    for i in range(len(nodes)):
        weights[i] *= survival[i]
        mass[i] = weights[i] * math.exp(-((nodes[i] - mean) ** 2) / (2 * now)) / (sd * _ROOT_TWO_PI)
    return nodes, weights, mass


@kernel
def _tail(
    nodes: Floats, mass: Floats, cut: float, before: float, now: float, drift: float
) -> float:
    """The chance of arriving at the next look with a score at or above `cut`."""
    if math.isinf(cut):
        return mass.sum() if cut < 0 else 0.0
    shrink, spread = _bridge(before, now)
    shortfall, scale = cut - drift * (now - before), 1 / math.sqrt(2 * (now - before))
    total = 0.0
    for i in range(len(nodes) - 1, -1, -1):
        offset = nodes[i] - shrink * cut
        if offset < -REACH * spread:
            break
        certain = offset > REACH * spread
        total += mass[i] * (1.0 if certain else math.erfc((shortfall - nodes[i]) * scale) / 2)
    return total


@kernel
def crossings(
    information: Floats, cuts: Floats, labels: Labels, drift: float,
    probe_looks: Ints, probes: Floats,
) -> tuple[Floats, Floats, Floats]:  # fmt: skip
    """The chances of stopping, and of approval, at each look.

    Also, for each probe (sorted by look), the chance of arriving at its look at or above it.
    """
    looks = len(information)
    stopping, approving, tails = np.zeros(looks), np.zeros(looks), np.zeros(len(probes))
    nodes, weighted, mass = np.zeros(1), np.ones(1), np.ones(1)
    before, probe = 0.0, 0
    for look in range(looks):
        now = information[look]
        while probe < len(probes) and probe_looks[probe] == look:
            tails[probe] = _tail(nodes, mass, probes[probe], before, now, drift)
            probe += 1
        beyond = 0.0
        for i in range(labels.shape[1] - 1, -1, -1):
            onward = _tail(nodes, mass, interval_of(cuts, look, i)[0], before, now, drift)
            chance, beyond = max(onward - beyond, 0.0), onward
            stopping[look] += chance * (labels[look, i] != CONTINUE)
            approving[look] += chance * (labels[look, i] == APPROVE)
        if look == looks - 1 or beyond == 0:
            break
        nodes, weighted, mass = _pass_look(
            cuts, labels, look, information, drift, REACH, nodes, weighted
        )
        before = now
    return stopping, approving, tails


@kernel
def _cut_that_spends(
    nodes: Floats, mass: Floats, before: float, now: float, error: float, highest: float
) -> float:
    """Solve tail(cut) = error by secants on the log scale, kept within a bracket."""
    tolerance = 1e-11 * math.sqrt(now)
    low, high = -REACH * math.sqrt(now), highest + tolerance
    cut, last_cut, last_excess = highest, np.nan, np.nan
    while True:
        excess = np.log(_tail(nodes, mass, cut, before, now, 0.0) / error)
        low, high = (cut, high) if excess > 0 else (low, cut)
        if math.isfinite(last_excess) and math.isfinite(excess):
            step = excess * (cut - last_cut) / (last_excess - excess)
        else:
            step = excess * math.sqrt(now - before) / 3  # the log tail falls about this fast
        if abs(step) < tolerance or high - low < tolerance:
            return cut
        last_cut, last_excess = cut, excess
        cut = cut + step if low < cut + step < high else (low + high) / 2


@kernel
def spending_z(information: Floats, errors: Floats, alone: Floats, sides: int) -> Floats:
    """The z values at which each look adds `errors[look]` to each side's false approvals.

    `alone` holds the z that would do so with no earlier looks. It bounds the answer, and stands
    for it where the error is too small for a float.
    """
    z = alone.copy()
    cuts, labels = np.empty((len(z), 2)), np.full((len(z), 3), STOP, np.int8)
    labels[:, 1] = CONTINUE
    nodes, weighted, mass = np.zeros(1), np.ones(1), np.ones(1)
    before = 0.0
    for look in range(len(z)):
        now, sd = information[look], math.sqrt(information[look])
        if look > 0 and errors[look] > 1e-280:
            z[look] = _cut_that_spends(nodes, mass, before, now, errors[look], z[look] * sd) / sd
        if look < len(z) - 1:
            cuts[look, 0], cuts[look, 1] = -z[look] * sd if sides == 2 else -np.inf, z[look] * sd
            top = min(z[look], 38.0)  # the density underflows beyond
            nodes, weighted, mass = _pass_look(
                cuts, labels, look, information, 0.0, top, nodes, weighted
            )
        before = now
    return z
