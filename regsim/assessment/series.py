"""Several trials of one drug, as one bet that is carried on from each to the next (Shafer)."""

import math

import numpy as np

from regsim.assessment.evidence import Evidence
from regsim.assessment.findings import Series


def series_of(pooled: Evidence) -> Series:
    """Pooling lets a prior learn from earlier trials. For a point alternative it is the product."""
    capital = pooled.log_lrs(np.arange(len(pooled.sizes)))
    from_stake = np.append(0, capital)
    peak = float(from_stake.max())
    sizes = np.diff(pooled.sizes, prepend=0)
    return Series(sizes, capital, peak, int(from_stake.argmax()), math.exp(-peak))
