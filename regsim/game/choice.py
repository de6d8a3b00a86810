"""How a sponsor chooses among designs, and what the regulator can hope for from its choice.

`ranks[position]` lists the designs open to a position in its order of preference, padded with -1.
"""

import numpy as np

from regsim.trials.arrays import Floats, Ints, kernel

INDIFFERENCE = 1e-12
NO_TRIAL = -1


@kernel
def _best(payoffs: Floats, ranks: Ints, position: int) -> float:
    best = 0.0  # running no trial
    for design in ranks[position]:
        if design >= 0:
            best = max(best, payoffs[design, position])
    return best


@kernel
def _choice(payoffs: Floats, ranks: Ints, position: int) -> int:
    best = _best(payoffs, ranks, position)
    for design in ranks[position]:
        if design >= 0 and payoffs[design, position] >= best - INDIFFERENCE:
            return design
    return NO_TRIAL


@kernel
def choices(payoffs: Floats, ranks: Ints) -> Ints:
    """For each position, the first design in its list that is as good as the best.

    `payoffs` is by [design][position].
    """
    chosen = np.empty(len(ranks), np.int64)
    for position in range(len(ranks)):
        chosen[position] = _choice(payoffs, ranks, position)
    return chosen


@kernel
def utility_ceilings(
    least: Floats, most: Floats, gain_least: Floats, gain_most: Floats, ranks: Ints, doubts: Floats
) -> tuple[Floats, Floats]:
    """The most that the regulator can earn in each box of thresholds. For a point, what it earns.

    A sponsor's payoff lies between `least` and `most`, and the regulator's gain from it between
    `gain_least` and `gain_most`, each by [box][design][position]. Where payoffs are estimates, a
    design within a position's `doubts` of its best counts as chosen if that is worse.

    Also returns how much each design's range contributes to the looseness of each ceiling.
    """
    boxes, designs, _ = least.shape
    ceilings, looseness = np.zeros(boxes), np.zeros((boxes, designs))
    for box in range(boxes):
        for at in range(len(ranks)):
            floor, roof = _best(least[box], ranks, at), _best(most[box], ranks, at)
            ceiling, caution, earlier = -np.inf, np.inf, -np.inf
            candidates, settled = 0, False
            for design in ranks[at]:
                if design < 0:
                    break
                low, high = least[box, design, at], most[box, design, at]
                if not settled and high >= floor - INDIFFERENCE and high > earlier:
                    ceiling = max(ceiling, gain_most[box, design, at])
                    looseness[box, design] += (
                        gain_most[box, design, at] - gain_least[box, design, at]
                    )
                    candidates += 1
                settled |= low >= roof - INDIFFERENCE
                earlier = max(earlier, low)
                if low > roof - doubts[at]:
                    caution = min(caution, gain_most[box, design, at])
            if not settled and floor <= INDIFFERENCE and earlier < 0:
                ceiling = max(ceiling, 0.0)
                candidates += 1
            if roof < doubts[at] and earlier < 0:
                caution = min(caution, 0.0)
            ceilings[box] += min(ceiling, caution)
            if candidates > 1 or doubts[at] > 0:
                for design in ranks[at]:
                    if design >= 0 and most[box, design, at] >= floor - INDIFFERENCE - doubts[at]:
                        spread = most[box, design, at] - least[box, design, at]
                        looseness[box, design] += spread / len(ranks)
    return ceilings, looseness
