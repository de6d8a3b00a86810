"""Add a group of patients to a distribution of counts, all at once."""

import numpy as np

from regsim.trials.arrays import Floats, kernel

_TERMS = 8  # summed in one pass, so that the work is arithmetic and not memory traffic
_LANES = 32  # a pass covers a multiple of this many counts, and so runs wholly on vectors


@kernel
def convolve_rows(mass: Floats, chances: Floats, skipped: int, length: int) -> Floats:
    """Convolve each row with `chances`. Returns `length` sums after `skipped`, as a column each."""
    rows, width = mass.shape
    backward = np.zeros(-(-len(chances) // _TERMS) * _TERMS)
    for i in range(len(chances)):
        backward[-1 - i] = chances[i]
    padded, sums = np.zeros(width + 2 * _TERMS + _LANES), np.empty(length + _LANES)
    columns = np.empty((length, rows))
    for row in range(rows):
        for i in range(width):
            padded[_TERMS - 1 + i] = mass[row, i]
        sums[:] = 0.0
        for group in range(0, len(backward), _TERMS):
            shift = skipped + group + _TERMS - len(backward)
            start, end = max(-shift, 0), min(width + _TERMS - 1 - shift, length)
            target, values, terms = sums[start:], padded[start + shift :], backward[group:]
            for j in range(-((start - end) // _LANES) * _LANES):
                total = target[j]
                for i in range(_TERMS):
                    total += terms[i] * values[j + i]
                target[j] = total
        for j in range(length):
            columns[j, row] = sums[j]
    return columns
