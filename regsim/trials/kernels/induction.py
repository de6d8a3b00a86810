"""A sponsor's best stopping rule, by backward induction.

A trial that stops below `lower`, or from `upper` up, is approved. Each kernel returns the cuts and
labels of a boundary.
"""

import math
from typing import Any

import numpy as np

from regsim.trials.arrays import Floats, Ints, Labels, kernel
from regsim.trials.boundary import CONTINUE, STOP, overlay
from regsim.trials.kernels.scores import (
    PANEL_NODES,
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
# By [losing or winning][label], 0 where a trial is worth nothing. The rest differ, to keep cuts.
_MATTERS = np.array([[1, 0], [2, 3]], np.int8)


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
    for start in range(0, len(scores), PANEL_NODES):
        end = start + PANEL_NODES
        panel, chances, worths = z[start:end], density[start:end], stopping[start:end]
        for effect in range(len(drifts)):
            mean = drifts[effect] * sd
            if panel[0] - _FAR < mean < panel[-1] + _FAR:
                weight, gain = belief[effect] * (1 / (sd * ROOT_TWO_PI)), gains[effect]
                for i in range(len(panel)):
                    term = weight * bell(min(abs(panel[i] - mean), 16.0))
                    chances[i] += term
                    worths[i] += term * gain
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
def _merged(
    drifts: Floats, belief: Floats, gains: Floats, least: float, most: float
) -> tuple[Floats, Floats, Floats]:
    """The distinct likely drifts, held within limits, each with its chance and its mean gain."""
    distinct, chances, totals = np.empty(len(drifts)), np.zeros(len(drifts)), np.zeros(len(drifts))
    count = 0
    for i in range(len(drifts)):
        if belief[i] > 1e-12:
            drift = min(max(drifts[i], least), most)
            if count == 0 or drift != distinct[count - 1]:
                distinct[count] = drift
                count += 1
            chances[count - 1] += belief[i]
            totals[count - 1] += belief[i] * gains[i]
    return distinct[:count], chances[:count], totals[:count] / chances[:count]


@kernel
def _likely_scores(drifts: Floats, reaches: Floats, now: float) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for effect in range(len(drifts)):
        mean, reach = drifts[effect] * now, reaches[effect] * math.sqrt(now)
        low, high = min(low, mean - reach), max(high, mean + reach)
    return low, high


@kernel
def _root(start: float, end: float, at_start: float, at_end: float, known: Any) -> float:
    """Where the advantage changes sign. `known` is all that `_values` takes after the scores."""
    for _ in range(3):
        inner = start + (end - start) * _SECTIONS
        there = _advantage(*_values(inner, *known))
        for j in range(len(inner)):
            if (there[j] > 0) != (at_start > 0):
                end, at_end = inner[j], there[j]
                break
            start, at_start = inner[j], there[j]
    return start + (end - start) * at_start / (at_start - at_end)


@kernel
def _on_scores(
    cuts: Floats, labels: Labels, information: Floats, costs: Floats, lower: Floats, upper: Floats,
    drifts: Floats, belief: Floats, gains: Floats,
) -> None:  # fmt: skip
    """Fill in one sponsor's rule. `costs` is what the patients up to each look are worth."""
    sponsor = information, costs, lower, upper, drifts, belief, gains
    reaches = np.sqrt((REACH + 1) ** 2 + 2 * np.log(belief))  # an unlikely drift reaches less far
    ahead, weighted = np.empty(0), np.empty(0)
    for look in range(len(information) - 1, -1, -1):
        now, widest = information[look], panel_width(information, look)
        low, high = _likely_scores(drifts, reaches, now)
        known = (look, *sponsor, ahead, weighted)
        if look < len(information) - 1:
            scan = _scan(low, high, widest / 16, lower[look], upper[look])
            density, stopping, onward = _values(scan, *known)
            advantage = _advantage(density, stopping, onward)
            interval, last = 0, -1
            for i in range(len(scan)):
                # Scores that the sponsor all but rules out take the label of their neighbours.
                if density[i] * math.sqrt(now) < 1e-9:
                    continue
                label = CONTINUE if advantage[i] > 0 else STOP
                if last >= 0 and label != labels[look, interval] and interval < _MOST_CUTS:
                    cut = scan[i]
                    if last < i - 1:
                        wins_between = scan[last] < upper[look] <= cut
                        cut = upper[look] if wins_between else (scan[last] + cut) / 2
                    elif cut != lower[look] and cut != upper[look]:  # there the advantage jumps
                        cut = _root(scan[last], cut, advantage[last], advantage[i], known)
                    cuts[look, interval] = cut
                    interval += 1
                labels[look, interval], last = label, i
        if look > 0:
            # The worth is smooth between the cuts, and is zero where the trial stops and loses.
            row = slice(look, look + 1)
            edges, matters = overlay(cuts[row], labels[row], lower[row], upper[row], _MATTERS)
            nodes, weights = panel_nodes(edges, np.minimum(matters, 1), 0, 1, low, high, widest)
            _, stopping, onward = _values(nodes, *known)
            ahead, weighted = nodes, weights * np.maximum(stopping, onward)


@kernel
def _scan(low: float, high: float, step: float, lower: float, upper: float) -> Floats:
    """Evenly spaced scores, among them the two sides of each edge of approval."""
    edges = np.array([lower - 1e-9 * step, lower, upper - 1e-9 * step, upper])
    edges = edges[(low < edges) & (edges < high)]
    return np.sort(np.concatenate((np.arange(low, high, step), edges)))


@kernel
def on_scores(
    information: Floats, looks: Ints, lower: Floats, upper: Floats, drifts: Floats,
    belief: Floats, gains: Floats, patient: Floats,
) -> tuple[Floats, Labels]:  # fmt: skip
    """A rule for each sponsor. `belief` and `gains` are by [sponsor][drift], and drifts rise."""
    cuts = np.full((len(belief), len(looks), _MOST_CUTS), np.inf)
    labels = np.full((len(belief), len(looks), _MOST_CUTS + 1), STOP, np.int8)
    slopes = np.concatenate((lower / information, upper / information))
    slopes = slopes[np.isfinite(slopes)]
    if len(slopes) == 0:
        return cuts, labels
    # Drifts that the first look already tells from every cut might as well be equal.
    margin = REACH / math.sqrt(information[0])
    least, most = slopes.min() - margin, slopes.max() + margin
    for row in range(len(belief)):
        merged = _merged(drifts, belief[row], gains[row], least, most)
        _on_scores(cuts[row], labels[row], information, patient[row] * looks, lower, upper, *merged)
    return cuts, labels
