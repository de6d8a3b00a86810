"""A sponsor's best stopping rule for binary outcomes, by backward induction."""

import numpy as np

from regsim.trials.arrays import Floats, Labels, kernel
from regsim.trials.boundary import CONTINUE, STOP

# One more patient must be worth more than this, so that rounding never prolongs a trial.
_INDIFFERENCE = 1e-14


@kernel
def best_stops(
    ratios: Floats, lower: Floats, upper: Floats, null: float, a: float, b: float, urn: float,
    belief: float, true_approval: float, false_approval: float, patient: float,
) -> tuple[Floats, Labels]:  # fmt: skip
    """The cuts and labels of the rule with the highest expected payoff.

    `ratios[n - 1, s]` is the likelihood ratio of s successes in n patients. A trial that stops
    below `lower` or from `upper` up is approved. `a`, `b` and `urn` are as in `counts`.
    """
    looks = len(ratios)
    stops, value = np.ones((looks, looks + 1), np.bool_), np.zeros(looks + 2)
    most_cuts = 0
    for look in range(looks - 1, -1, -1):
        n, changes = look + 1, 0
        share = 1 / (a + b + urn * n)
        for s in range(n + 1):
            works = belief * ratios[look, s] / (belief * ratios[look, s] + (1 - belief))
            approved = s < lower[look] or s >= upper[look]
            now = approved * (works * true_approval + (1 - works) * false_approval)
            success = works * (a + urn * s) * share + (1 - works) * null
            later = patient + success * value[s + 1] + (1 - success) * value[s]
            stops[look, s] = n == looks or later <= now + _INDIFFERENCE
            value[s] = now if stops[look, s] else later
        for s in range(1, n + 1):
            changes += stops[look, s] != stops[look, s - 1]
        most_cuts = max(most_cuts, changes)
    cuts, labels = (
        np.full((looks, most_cuts), np.inf),
        np.full((looks, most_cuts + 1), STOP, np.int8),
    )
    for look in range(looks):
        interval = 0
        for s in range(look + 2):
            if s > 0 and stops[look, s] != stops[look, s - 1]:
                cuts[look, interval] = s - 0.5
                interval += 1
            labels[look, interval] = STOP if stops[look, s] else CONTINUE
    return cuts, labels
