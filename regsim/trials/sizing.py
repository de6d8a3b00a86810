"""The smallest trial that reaches a given power."""

from bisect import bisect_left
from functools import cache

from regsim.errors import InputError
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint
from regsim.trials.evaluation import evaluate
from regsim.trials.schema import MOST_PATIENTS
from regsim.trials.thresholds import Threshold
from regsim.trials.trial import Trial

MOST_LOOKS_TRIED = 5_000


def smallest_size(
    design: Design, endpoint: Endpoint, threshold: Threshold, power: float
) -> Design | None:
    """The design at the smallest size whose power is at least `power`, or None if none is found.

    The search ends at the limit on patients or on looks, or where doubling the size adds nothing.
    """

    @cache
    def trial_of(size: int) -> Trial | None:
        try:
            return Trial(endpoint, design.resized(size))
        except InputError:  # too small for its looks, or larger than the design allows
            return None

    @cache
    def power_at(size: int) -> float:
        if (trial := trial_of(size)) is None:
            return 0.0
        return evaluate(trial.design, endpoint, threshold, endpoint.alternative).approval[0]

    size = design.size
    while power_at(size) < power:
        larger = min(2 * size, MOST_PATIENTS)
        trial = trial_of(larger)
        if trial is None or len(trial.looks) > MOST_LOOKS_TRIED or larger == size:
            return None
        if power_at(size) > 1e-6 and abs(power_at(larger) - power_at(size)) < 1e-9:
            return None
        size = larger
    best = bisect_left(range(size + 1), True, key=lambda n: power_at(n) >= power)

    # With counts, power is a sawtooth in the size, so a smaller trial may also reach the goal.
    # The teeth are about 1/√n high, and power climbs that much within a few times √n patients.
    size = best - 1
    while endpoint.family().discrete and size > max(0, best - 10 * best**0.5 - 20):
        if power_at(size) >= power:
            best = size
        size -= 1
    return design.resized(best)
