"""A sponsor's best stopping rule, by backward induction.

A trial that stops below `lower`, or from `upper` up, is approved. Each kernel returns the cuts and
labels of a boundary.
"""

import math

import numpy as np

from regsim.trials.arrays import Floats, Ints, Labels, kernel
from regsim.trials.boundary import CONTINUE, STOP
from regsim.trials.kernels.scores import (
    REACH,
    ROOT_TWO_PI,
    bell,
    bridged,
    panel_nodes,
    panel_width,
)

# Going on must be worth more than this, so that neither rounding nor quadrature prolongs a trial.
_INDIFFERENCE_ON_COUNTS, _INDIFFERENCE_ON_SCORES = 1e-14, 1e-8
_MOST_CUTS = 12  # a best rule on scores has one or two intervals in which it goes on
_FAR = 10.0  # standard deviations, beyond which an effect adds nothing to a density
_SECTIONS = np.arange(1, 17) / 17  # on vectors, sixteen scores cost no more than one


@kernel
def on_counts(
    looks: Ints, lower: Floats, upper: Floats, gains: Floats, last_favourable: Floats,
    patient: float,
) -> tuple[Floats, Labels]:  # fmt: skip
    """`gains[s]` is what an approval is worth at the last look, with s favourable outcomes.

    `last_favourable[s]` is the chance that the last outcome is favourable, given s before it.
    Outcomes are exchangeable, so both follow for every earlier size.
    """
    gain, favourable, last = gains.copy(), last_favourable.copy(), looks[-1]
    stops, value = np.ones((len(looks), last + 1), np.bool_), np.zeros(last + 1)
    look = len(looks) - 1
    for n in range(last, looks[0] - 1, -1):
        for s in range(n + 1):
            if n < last - 1:
                favourable[s] /= favourable[s] + 1 - favourable[s + 1]
            if n < last:
                gain[s] += favourable[s] * (gain[s + 1] - gain[s])
                value[s] += favourable[s] * (value[s + 1] - value[s]) + patient
            if n == looks[look]:
                now = gain[s] if s < lower[look] or s >= upper[look] else 0.0
                stops[look, s] = n == last or value[s] <= now + _INDIFFERENCE_ON_COUNTS
                if stops[look, s]:
                    value[s] = now
        if n == looks[look]:
            look -= 1
    return _intervals(looks, stops)


@kernel
def _intervals(looks: Ints, stops: np.ndarray) -> tuple[Floats, Labels]:
    most_cuts = 0
    for look, n in enumerate(looks):
        most_cuts = max(most_cuts, (stops[look, 1 : n + 1] != stops[look, :n]).sum())
    cuts = np.full((len(looks), most_cuts), np.inf)
    labels = np.full((len(looks), most_cuts + 1), STOP, np.int8)
    for look, n in enumerate(looks):
        interval = 0
        for s in range(n + 1):
            if s > 0 and stops[look, s] != stops[look, s - 1]:
                cuts[look, interval] = s - 0.5
                interval += 1
            labels[look, interval] = STOP if stops[look, s] else CONTINUE
    return cuts, labels


@kernel
def _values(
    scores: Floats, look: int, information: Floats, costs: Floats, lower: Floats, upper: Floats,
    drifts: Floats, belief: Floats, gains: Floats, ahead: Floats, weighted: Floats,
) -> tuple[Floats, Floats, Floats]:  # fmt: skip
    """At sorted scores: their density, and that times the worth of stopping and of going on.

    `weighted` holds weight × density × worth at the next look's nodes, `ahead`.
    """
    now, sd = information[look], math.sqrt(information[look])
    density, stopping, z = np.zeros(len(scores)), np.zeros(len(scores)), scores / sd
    first = last = 0
    for effect in range(len(drifts)):
        mean, weight = drifts[effect] * sd, belief[effect] / (sd * ROOT_TWO_PI)
        while first < len(z) and z[first] < mean - _FAR:
            first += 1
        while last < len(z) and z[last] < mean + _FAR:
            last += 1
        gain = gains[effect]
        for i in range(np.uint64(first), np.uint64(last)):  # unsigned indices vectorise
            term = weight * bell(z[i] - mean)
            density[i] += term
            stopping[i] += term * gain
    for i in range(len(scores)):
        if lower[look] <= scores[i] < upper[look]:
            stopping[i] = 0.0
    if look == len(information) - 1:
        return density, stopping, np.full(len(scores), -np.inf)
    # Given the next score, this one lies on a Brownian bridge, whatever the drift.
    later = information[look + 1]
    onward = bridged(ahead * (now / later), weighted, scores * (later / now), now, later)
    return density, stopping, onward + density * (costs[look + 1] - costs[look])


@kernel
def _advantage(density: Floats, stopping: Floats, onward: Floats) -> Floats:
    """The sponsor goes on where this is positive."""
    return onward - stopping - _INDIFFERENCE_ON_SCORES * density


@kernel
def _merged(drifts: Floats, belief: Floats, gains: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct drifts, each with its chance and its mean gain."""
    distinct, chances, totals = np.empty(len(drifts)), np.zeros(len(drifts)), np.zeros(len(drifts))
    count = 0
    for i in range(len(drifts)):
        if count == 0 or drifts[i] != distinct[count - 1]:
            distinct[count] = drifts[i]
            count += 1
        chances[count - 1] += belief[i]
        totals[count - 1] += belief[i] * gains[i]
    return distinct[:count], chances[:count], totals[:count] / chances[:count]


@kernel
def on_scores(
    information: Floats, costs: Floats, lower: Floats, upper: Floats,
    drifts: Floats, belief: Floats, gains: Floats,
) -> tuple[Floats, Labels]:  # fmt: skip
    """`costs` is what the patients up to each look are worth. `belief` and `gains` are by drift.

    The drifts are in rising order.
    """
    looks = len(information)
    cuts = np.full((looks, _MOST_CUTS), np.inf)
    labels = np.full((looks, _MOST_CUTS + 1), STOP, np.int8)
    slopes = np.concatenate((lower / information, upper / information))
    slopes = slopes[np.isfinite(slopes)]
    if len(slopes) == 0:
        return cuts[:, :0].copy(), labels[:, :1].copy()
    # Drifts that the first look already tells from every cut might as well be equal.
    margin = REACH / math.sqrt(information[0])
    drifts = np.minimum(np.maximum(drifts, slopes.min() - margin), slopes.max() + margin)
    drifts, belief, gains = _merged(drifts, belief, gains)
    sponsor = information, costs, lower, upper, drifts, belief, gains

    ahead, weighted = np.empty(0), np.empty(0)
    for look in range(looks - 1, -1, -1):
        now, widest = information[look], panel_width(information, look)
        reach = (REACH + 1) * math.sqrt(now)
        low, high = drifts[0] * now - reach, drifts[-1] * now + reach
        jumps = np.array([lower[look], upper[look]])
        jumps = jumps[(low < jumps) & (jumps < high)]
        if look < looks - 1:
            grid = np.arange(low, high, widest / 16)
            scan = np.sort(np.concatenate((grid, jumps, jumps - 1e-10 * widest)))
            density, stopping, onward = _values(scan, look, *sponsor, ahead, weighted)
            # Scores that the sponsor all but rules out take the label of their neighbours.
            likely = density * math.sqrt(now) > 1e-9
            scan, advantage = scan[likely], _advantage(density, stopping, onward)[likely]
            goes_on = advantage > 0
            labels[look, 0] = CONTINUE if goes_on[0] else STOP
            changes = np.flatnonzero(goes_on[1:] != goes_on[:-1])[:_MOST_CUTS]
            for interval, i in enumerate(changes):
                start, end, at_start, at_end = scan[i], scan[i + 1], advantage[i], advantage[i + 1]
                while end - start > 2e-5 * widest:  # a straight line then errs by about its square
                    inner = start + (end - start) * _SECTIONS
                    there = _advantage(*_values(inner, look, *sponsor, ahead, weighted))
                    for j in range(len(inner)):
                        if (there[j] > 0) != goes_on[i]:
                            end, at_end = inner[j], there[j]
                            break
                        start, at_start = inner[j], there[j]
                if end - start > 2e-10 * widest:  # or else it is a jump, where approval begins
                    end = start + (end - start) * at_start / (at_start - at_end)
                cuts[look, interval] = end
                labels[look, interval + 1] = STOP if goes_on[i] else CONTINUE
        # The worth is smooth between the rule's own cuts and those of approval.
        edges = np.sort(np.concatenate((cuts[look], jumps))).reshape(1, -1)
        alike = np.zeros((1, edges.size + 1), np.int8)
        nodes, weights = panel_nodes(edges, alike, 0, 0, low, high, widest)
        _, stopping, onward = _values(nodes, look, *sponsor, ahead, weighted)
        ahead, weighted = nodes, weights * np.maximum(stopping, onward)
    return cuts, labels
