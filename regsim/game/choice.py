"""How a sponsor chooses among designs, and what the regulator can hope for from its choice.

`ranks[position]` lists the designs open to a position in its order of preference, padded with -1.
"""

import numpy as np

from regsim.trials.arrays import Floats, Ints, kernel

INDIFFERENCE = 1e-12
NO_TRIAL = -1


@kernel
def _best(payoffs: Floats, menu: Ints) -> float:
    best = 0.0  # running no trial
    for design in menu:
        if design >= 0:
            best = max(best, payoffs[design])
    return best


@kernel
def choices(payoffs: Floats, ranks: Ints) -> Ints:
    """For each position, the first design in its list that is as good as the best.

    `payoffs` is by [design][position].
    """
    chosen = np.full(len(ranks), NO_TRIAL)
    for position, menu in enumerate(ranks):
        best = _best(payoffs[:, position], menu)
        for design in menu:
            if design >= 0 and payoffs[design, position] >= best - INDIFFERENCE:
                chosen[position] = design
                break
    return chosen


@kernel
def _range(weights: Floats, least: Floats, most: Floats) -> tuple[float, float]:
    """The range of a weighted sum of figures that each lie within a range."""
    low = high = 0.0
    for i, weight in enumerate(weights):
        low += weight * (least[i] if weight > 0 else most[i])
        high += weight * (most[i] if weight > 0 else least[i])
    return low, high


@kernel
def utility_ceilings(
    least: Floats, most: Floats, slots: Ints, payoff_weights: Floats, gain_weights: Floats,
    ranks: Ints, doubts: Floats,
) -> tuple[Floats, Floats]:  # fmt: skip
    """The most that the regulator can earn in each box of thresholds. For a point, what it earns.

    Figures lie between `least` and `most`, by [box][slot][figure], and `slots[design, position]`
    says which apply. The weights give each position's payoff, and the regulator's gain from it.
    Where payoffs are estimates, a design within a position's `doubts` of its best counts as chosen
    if that is worse.

    Also returns how much each design's range contributes to the looseness of each ceiling.
    """
    boxes, designs = len(least), len(slots)
    ceilings, looseness = np.zeros(boxes), np.zeros((boxes, designs))
    low, high = np.empty(designs), np.empty(designs)
    for box in range(boxes):
        for at, menu in enumerate(ranks):
            for design in range(designs):
                slot = slots[design, at]
                low[design], high[design] = _range(
                    payoff_weights[at], least[box, slot], most[box, slot]
                )
            floor, roof = _best(low, menu), _best(high, menu)
            ceiling, caution, earlier = -np.inf, np.inf, -np.inf
            candidates, settled = 0, False
            for design in menu:
                if design < 0:
                    break
                slot = slots[design, at]
                worst, best = _range(gain_weights[at], least[box, slot], most[box, slot])
                if not settled and high[design] >= floor - INDIFFERENCE and high[design] > earlier:
                    ceiling = max(ceiling, best)
                    looseness[box, design] += best - worst
                    candidates += 1
                settled |= low[design] >= roof - INDIFFERENCE
                earlier = max(earlier, low[design])
                if low[design] > roof - doubts[at]:
                    caution = min(caution, best)
            if not settled and floor <= INDIFFERENCE and earlier < 0:
                ceiling = max(ceiling, 0.0)
                candidates += 1
            if roof < doubts[at] and earlier < 0:
                caution = min(caution, 0.0)
            ceilings[box] += min(ceiling, caution)
            if candidates > 1 or doubts[at] > 0:
                for design in menu:
                    if design >= 0 and high[design] >= floor - INDIFFERENCE - doubts[at]:
                        looseness[box, design] += (high[design] - low[design]) / len(ranks)
    return ceilings, looseness
