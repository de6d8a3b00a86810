"""Successes in two arms: their exact distribution under a boundary, and their sampler.

A boundary is a few edges. Edge e of look k is the cut `cuts[k, e]` on the scale `scales[e]`, and
`labels[k, passed]` is the fate of a table, where bit e of `passed` is set if it reaches edge e.

`mass[i, j]` is the chance of being still in the trial with `corner[0] + i` successes among the
treated and `corner[1] + j` among the controls. The grid moves to where the probability lies.
"""

import math

import numpy as np

from regsim.trials.arrays import Floats, Ints, Keys, Labels, kernel
from regsim.trials.boundary import APPROVE, CONTINUE
from regsim.trials.kernels.convolution import convolve_rows
from regsim.trials.kernels.counts import fill_distribution
from regsim.trials.kernels.margins import Hypotheses, count_cuts
from regsim.trials.randomness import uniform

SPAN = 2.0**23
"""A table is held as one number, total·SPAN + count, so that a head start can be added to it."""

Ends = list[tuple[float, float, float]]


@kernel
def _band(mean: float, variance: float, most: int, depth: float) -> tuple[int, int]:
    """A range of counts with a chance below exp(-depth) on each side, by Bernstein's inequality."""
    reach = depth / 3 + math.sqrt(depth * (depth / 9 + 2 * variance))
    return max(math.ceil(mean - reach), 0), min(math.floor(mean + reach), most) + 1


@kernel
def _arm_band(n: int, rate: float, depth: float) -> tuple[int, int]:
    return _band(n * rate, n * rate * (1 - rate), n, depth)


@kernel
def grid_sizes(treated: Ints, control: Ints, rates: tuple[float, float], depth: float) -> Ints:
    """The number of cells at each look."""
    cells = np.empty(len(treated), np.int64)
    for look in range(len(cells)):
        top, bottom = _arm_band(treated[look], rates[0], depth)
        left, right = _arm_band(control[look], rates[1], depth)
        cells[look] = (bottom - top) * (right - left)
    return cells


@kernel
def _binomial(n: int, rate: float, depth: float) -> tuple[int, Floats]:
    """The fewest successes that matter, and the chances from there on."""
    chances = np.zeros(n + 1)
    fill_distribution(chances, n, rate, 1 - rate, 0.0)
    low, high = _arm_band(n, rate, depth)
    return low, chances[low:high]


@kernel
def _outer(down: Floats, across: Floats) -> Floats:
    mass = np.empty((len(down), len(across)))
    for i in range(len(down)):
        for j in range(len(across)):
            mass[i, j] = down[i] * across[j]
    return mass


@kernel
def _spread(
    mass: Floats, down: Floats, across: Floats, skipped: tuple[int, int], shape: tuple[int, int]
) -> Floats:
    """Convolve the grid with each arm's new successes, and return `shape` cells after `skipped`."""
    if mass.size == 1:  # the first look
        return _outer(down, across)
    if len(down) * len(across) > 16:
        halfway = convolve_rows(mass, across, skipped[1], shape[1])
        return convolve_rows(halfway, down, skipped[0], shape[0])
    spread = np.zeros(shape)
    for row in range(shape[0]):
        for i in range(len(down)):
            source = row + skipped[0] - i
            if not 0 <= source < len(mass):
                continue
            for j in range(len(across)):
                shift, chance = skipped[1] - j, down[i] * across[j]
                target, values = spread[row, max(-shift, 0) :], mass[source, max(shift, 0) :]
                for k in range(min(len(target), len(values))):
                    target[k] += chance * values[k]
    return spread


@kernel
def _edges(
    scales: Ints, cuts: Floats, treated: int, control: int, first: int, end: int,
    hypotheses: Hypotheses,
) -> Floats:  # fmt: skip
    """One look's edges as cuts on the count, by [total − first][edge]."""
    edges = np.empty((end - first, len(scales)))
    for edge in range(len(scales)):
        found = count_cuts(scales[edge], cuts[edge], treated, control, first, end, hypotheses)
        for i in range(len(found)):
            edges[i, edge] = found[i]
    return edges


@kernel
def _passed(edges: Floats, row: int, count: float) -> tuple[int, float]:
    """The edges that a count reaches, as bits, and the nearest that it does not."""
    passed, nearest = 0, np.inf
    for edge in range(edges.shape[1]):
        if count >= edges[row, edge]:
            passed |= 1 << edge
        else:
            nearest = min(nearest, edges[row, edge])
    return passed, nearest


@kernel
def _take_stops(
    mass: Floats, corner: tuple[int, int], first: int, edges: Floats, labels: Labels,
    head_start: float, look: int, ends: Ends | None,
) -> tuple[float, float]:  # fmt: skip
    """Empty the cells that stop, and return their chance and that of the approved among them."""
    (top, left), (rows, columns) = corner, mass.shape
    stopping = approving = 0.0
    for total in range(first, first + len(edges)):
        count, end = max(top, total - left - columns + 1), min(top + rows, total - left + 1)
        while count < end:
            passed, edge = _passed(edges, total - first, count + head_start)
            until = max(math.ceil(min(edge - head_start, end)), count + 1)
            if labels[passed] != CONTINUE:
                chance = 0.0
                for x in range(count, until):
                    # Unsigned, which spares a test for negative indices.
                    row, column = np.uint64(x - top), np.uint64(total - x - left)
                    if ends is not None and mass[row, column] > 0:
                        ends.append((float(look), total * SPAN + x, mass[row, column]))
                    chance += mass[row, column]
                    mass[row, column] = 0.0
                stopping += chance
                if labels[passed] == APPROVE:
                    approving += chance
            count = until
    return stopping, approving


@kernel
def crossings(
    treated: Ints, control: Ints, scales: Ints, cuts: Floats, labels: Labels, head_start: float,
    hypotheses: Hypotheses, rates: tuple[float, float], so_far: tuple[int, int, int, int],
    depth: float, listed: bool,
) -> tuple[Floats, Floats, Floats]:  # fmt: skip
    """The chances of stopping, and of approval, at each look.

    The trial starts from `so_far`: each arm's patients, then each arm's successes. If `listed`,
    every way to stop is also returned, as a row of its look, its table and its chance.
    """
    stopping, approving = np.zeros(len(treated)), np.zeros(len(treated))
    ends = [(0.0, 0.0, 0.0)]  # Numba makes no array of an empty list
    mass, corner, before = np.ones((1, 1)), (0, 0), (0, 0)
    for look in range(len(treated)):
        arms = treated[look] - so_far[0], control[look] - so_far[1]
        if arms[0] + arms[1] <= 0:
            continue
        top, bottom = _arm_band(arms[0], rates[0], depth)
        left, right = _arm_band(arms[1], rates[1], depth)
        fewest_down, down = _binomial(arms[0] - before[0], rates[0], depth)
        fewest_across, across = _binomial(arms[1] - before[1], rates[1], depth)
        skipped = top - corner[0] - fewest_down, left - corner[1] - fewest_across
        mass = _spread(mass, down, across, skipped, (bottom - top, right - left))
        corner, before = (top, left), arms

        means = arms[0] * rates[0], arms[1] * rates[1]
        variance = means[0] * (1 - rates[0]) + means[1] * (1 - rates[1])
        first, end = _band(means[0] + means[1], variance, arms[0] + arms[1], depth)
        first, end = first + so_far[2] + so_far[3], end + so_far[2] + so_far[3]
        edges = _edges(scales, cuts[look], treated[look], control[look], first, end, hypotheses)
        state = mass, (top + so_far[2], left + so_far[3]), first, edges, labels[look], head_start
        if listed:
            stopping[look], approving[look] = _take_stops(*state, look, ends)
        else:
            stopping[look], approving[look] = _take_stops(*state, look, None)
        if look % 16 == 15 and mass.sum() < math.exp(-depth):
            break
    return stopping, approving, np.array(ends)[1:]


@kernel
def _successes(key: np.uint64, arm: int, start: int, end: int, rate: float) -> int:
    successes = 0
    for patient in range(start, end):
        successes += uniform(key, 2 * patient + arm) < rate
    return successes


@kernel
def sample(
    treated: Ints, control: Ints, scales: Ints, cuts: Floats, labels: Labels, head_starts: Floats,
    hypotheses: Hypotheses, keys: Keys, rates: Floats, control_rate: float, paths: Floats,
) -> tuple[Ints, Floats]:  # fmt: skip
    """Run trials patient by patient, and return the look and the table at which each stops.

    They advance together, to share each look's edges. Trials that have a row in `paths` write
    their table there at every look.
    """
    stopped, tables = np.empty(len(keys), np.int64), np.empty(len(keys))
    counts, totals = np.zeros(len(keys), np.int64), np.zeros(len(keys), np.int64)
    running, before = np.arange(len(keys)), (0, 0)
    for look in range(len(treated)):
        if not len(running):
            break
        first, end = treated[look] + control[look], 0
        for trial in running:
            gained = _successes(keys[trial], 0, before[0], treated[look], rates[trial])
            counts[trial] += gained
            totals[trial] += gained
            totals[trial] += _successes(keys[trial], 1, before[1], control[look], control_rate)
            first, end = min(first, totals[trial]), max(end, totals[trial] + 1)
        before = treated[look], control[look]
        edges = _edges(scales, cuts[look], *before, first, end, hypotheses)
        going_on = 0
        for trial in running:
            origin = totals[trial] * SPAN
            stopped[trial], tables[trial] = look, origin + counts[trial]
            if trial < len(paths):
                paths[trial, look] = tables[trial]
            passed, _ = _passed(edges, totals[trial] - first, counts[trial] + head_starts[trial])
            if labels[look, passed] == CONTINUE:
                running[going_on] = trial
                going_on += 1
        running = running[:going_on]
    return stopped, tables
