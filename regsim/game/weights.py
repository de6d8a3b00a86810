"""Every expected payoff is a weighted sum of what is expected to happen to a drug: its *events*."""

from typing import NamedTuple

import numpy as np

from regsim.trials.arrays import Floats, Ints, kernel

APPROVAL, PATIENTS, TRIALS = range(3)
"""The events: the chance of approval, the expected patients and the expected trials."""


class Weights(NamedTuple):
    """One payoff, for each sponsor type."""

    worth: Floats
    """By [cohort][event][effect], what one such event is worth."""
    cohort: Ints
    """By type."""
    chances: Floats
    """By [type][effect], the chances to average over."""

    def of_types(self, counts: Floats) -> Floats:
        """By [event][effect], the sum of the types' weights, each counted so many times."""
        return np.einsum("t,tve,te->ve", counts, self.worth[self.cohort], self.chances)

    def absolute(self) -> "Weights":
        return self._replace(worth=abs(self.worth))


@kernel
def weighted_sums(
    worth: Floats, cohort: Ints, chances: Floats, events: Floats, rule: Ints
) -> Floats:
    """By [case][type][size], from events by [case][rule][size][event][effect]."""
    cases, _, sizes, kinds, effects = events.shape
    sums, by_effect = np.empty((cases, len(chances), sizes)), np.empty((sizes, effects))
    for case in range(cases):
        for row in range(len(chances)):
            # Types that differ only in their beliefs share the payoff at each effect.
            if row == 0 or cohort[row] != cohort[row - 1] or rule[row] != rule[row - 1]:
                by_effect[:] = 0.0
                own_rule, own_cohort = rule[row], cohort[row]
                for size in range(sizes):
                    for event in range(kinds):
                        for effect in range(effects):
                            expected = events[case, own_rule, size, event, effect]
                            by_effect[size, effect] += worth[own_cohort, event, effect] * expected
            for size in range(sizes):
                total = 0.0
                for effect in range(effects):
                    total += chances[row, effect] * by_effect[size, effect]
                sums[case, row, size] = total
    return sums
