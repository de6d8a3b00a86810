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
ROOT_TWO_PI = math.sqrt(2 * math.pi)


@kernel
def bell(u: float) -> float:
    """exp(-u²/2) to 1e-14 for |u| < 16. Unlike a call to exp, a polynomial vectorises."""
    x = u * u * (-1 / 64)
    y = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880 + x * (1 / 3628800))))
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * y)))))
    for _ in range(5):
        y *= y
    return y


@kernel
def panel_nodes(
    cuts: Floats, labels: Labels, look: int, label: int, low: float, high: float, widest: float
) -> tuple[Floats, Floats]:
    """Quadrature nodes and weights over the scores from `low` to `high` that have a label."""
    room = (int(max(high - low, 0) / widest) + labels.shape[1]) * PANEL_NODES
    nodes, weights = np.empty(room), np.empty(room)
    filled = 0
    for i in range(labels.shape[1]):
        start, end = interval_of(cuts, look, i)
        start, end = max(start, low), min(end, high)
        if labels[look, i] == label and start < end:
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
def bridged(sources: Floats, weighted: Floats, nodes: Floats, before: float, now: float) -> Floats:
    """Survival at `nodes`, from weight × survival at the previous look's `sources`."""
    if before == 0:
        return np.ones(len(nodes))
    shrink, spread = _bridge(before, now)
    return smoothed(sources, weighted, nodes, shrink, spread)


@kernel
def smoothed(
    sources: Floats, weighted: Floats, nodes: Floats, shrink: float, spread: float
) -> Floats:
    """For each sorted node, the sum of `weighted` × the density about shrink·node at `sources`."""
    per_spread = 1 / spread
    totals, centres = np.zeros(len(nodes)), nodes * (shrink * per_spread)
    first = 0
    for start in range(0, len(nodes), PANEL_NODES):
        panel, sums = centres[start : start + PANEL_NODES], totals[start : start + PANEL_NODES]
        while first < len(sources) and sources[first] * per_spread < panel[0] - REACH:
            first += 1
        for source in range(first, len(sources)):
            point = sources[source] * per_spread
            if point > panel[-1] + REACH:
                break
            weight = weighted[source] * per_spread * (1 / ROOT_TWO_PI)
            for j in range(len(panel)):
                sums[j] += weight * bell(point - panel[j])
    return totals


@kernel
def panel_width(information: Floats, look: int) -> float:
    """The widest panel that resolves the steps into and out of a look."""
    precision = 1 / (information[look] - (information[look - 1] if look else 0.0))
    if look + 1 < len(information):
        precision += 1 / (information[look + 1] - information[look])
    return PANEL_WIDTH / math.sqrt(precision)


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
    low, high = mean - REACH * sd, mean + top * sd
    nodes, weights = panel_nodes(
        cuts, labels, look, CONTINUE, low, high, panel_width(information, look)
    )
    survival = bridged(sources, weighted, nodes, before, now)
    mass = np.empty(len(nodes))
    for i in range(len(nodes)):
        weights[i] *= survival[i]
        mass[i] = weights[i] * math.exp(-((nodes[i] - mean) ** 2) / (2 * now)) / (sd * ROOT_TWO_PI)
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
            if labels[look, i] != CONTINUE:
                stopping[look] += chance
            if labels[look, i] == APPROVE:
                approving[look] += chance
        if look == looks - 1 or beyond == 0:
            break
        nodes, weighted, mass = _pass_look(
            cuts, labels, look, information, drift, REACH, nodes, weighted
        )
        before = now
    return stopping, approving, tails


@kernel
def _add_chances(
    chances: Floats, nodes: Floats, weighted: Floats, drifts: Floats, now: float
) -> None:
    """Add each drift's chance of the nodes, which carry weight × survival."""
    sd = math.sqrt(now)
    for start in range(0, len(nodes), PANEL_NODES):
        panel = nodes[start : start + PANEL_NODES] / sd
        weights = weighted[start : start + PANEL_NODES] / (sd * ROOT_TWO_PI)
        for row in range(len(drifts)):
            mean = drifts[row] * sd
            if panel[0] - REACH < mean < panel[-1] + REACH:
                total = 0.0
                for j in range(len(panel)):
                    total += weights[j] * bell(panel[j] - mean)
                chances[row] += total


@kernel
def tilted(
    information: Floats, cuts: Floats, labels: Labels, drifts: Floats
) -> tuple[Floats, Floats]:
    """The chances of stopping, and of approval, by [drift][look].

    Survival does not depend on the drift, so one recursion serves them all. Only the scores at
    which trials stop are tilted to each drift.
    """
    looks = len(information)
    # Beyond these drifts the score clears every cut at every look, so all such end alike.
    least = most = flattest = 0.0
    for look in range(looks):
        for cut in cuts[look]:
            if math.isfinite(cut):
                slope, margin = cut / information[look], REACH / math.sqrt(information[look])
                least, most = min(least, slope - margin), max(most, slope + margin)
                flattest = min(flattest, slope)
    drifts = np.minimum(np.maximum(drifts, least), most)
    lowest, highest = drifts.min(), drifts.max()
    if (labels[:-1, 0] == CONTINUE).all() and labels[-1, 0] == STOP:
        lowest = max(lowest, flattest)  # paths far below the cuts just run to the end and lose

    stopping, approving = np.zeros((looks, len(drifts))), np.zeros((looks, len(drifts)))
    sources, weighted, before = np.zeros(1), np.ones(1), 0.0
    for look in range(looks):
        now = information[look]
        low, high = lowest * now - REACH * math.sqrt(now), highest * now + REACH * math.sqrt(now)
        if look > 0:
            shrink, spread = _bridge(before, now)
            low = max(low, (sources[0] - REACH * spread) / shrink)
            high = min(high, (sources[-1] + REACH * spread) / shrink)
        widest = PANEL_WIDTH * math.sqrt(now - before)
        for label, chances in ((APPROVE, approving[look]), (STOP, stopping[look])):
            if label == APPROVE or look < looks - 1:
                nodes, weights = panel_nodes(cuts, labels, look, label, low, high, widest)
                weights *= bridged(sources, weighted, nodes, before, now)
                _add_chances(chances, nodes, weights, drifts, now)
        stopping[look] += approving[look]
        widest = panel_width(information, look)
        nodes, weights = panel_nodes(cuts, labels, look, CONTINUE, low, high, widest)
        if len(nodes) == 0:
            break
        weights *= bridged(sources, weighted, nodes, before, now)
        sources, weighted, before = nodes, weights, now
    stopping[-1] = np.maximum(1 - stopping[:-1].sum(axis=0), 0)
    return stopping.T, approving.T


@kernel
def totals(
    information: Floats, looks: Ints, drifts: Floats, cuts: Floats, labels: Labels
) -> tuple[Floats, Floats]:
    """For several boundaries, the chance of approval and the expected size by [boundary][drift]."""
    approval, size = np.zeros((len(cuts), len(drifts))), np.zeros((len(cuts), len(drifts)))
    for row in range(len(cuts)):
        stopping, approving = tilted(information, cuts[row], labels[row], drifts)
        for look in range(len(looks)):
            for drift in range(len(drifts)):
                approval[row, drift] += approving[drift, look]
                size[row, drift] += stopping[drift, look] * looks[look]
    return approval, size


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
def spending_z(
    information: Floats, errors: Floats, alone: Floats, sides: int, floor: Floats
) -> Floats:
    """The z values at which each look adds `errors[look]` to each side's false approvals.

    `alone` holds the z that would do so with no earlier looks. It bounds the answer, and stands
    for it where the error is too small for a float. With one side, trials below `floor` also stop.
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
            lowest = -z[look] if sides == 2 else min(floor[look], z[look])
            cuts[look, 0], cuts[look, 1] = lowest * sd, z[look] * sd
            top = min(z[look], 38.0)  # the density underflows beyond
            nodes, weighted, mass = _pass_look(
                cuts, labels, look, information, 0.0, top, nodes, weighted
            )
        before = now
    return z
