"""The smallest trial that reaches a given power."""

from bisect import bisect_left
from functools import cache

from regsim.errors import InputError
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint
from regsim.trials.evaluation import DEFAULT_SAMPLING, characteristics
from regsim.trials.sponsor_type import ANY_SPONSOR, SponsorType
from regsim.trials.thresholds import ThresholdLike, as_threshold
from regsim.trials.trial import Trial

MOST_LOOKS_TRIED = 5_000


def smallest_size(
    design: Design,
    endpoint: Endpoint,
    threshold: ThresholdLike,
    power: float,
    sponsor: SponsorType = ANY_SPONSOR,
) -> Design | None:
    """The design at the smallest size whose power is at least `power`, or None if none is found.

    The search ends at the limit on patients or on looks, or where every trial stops early and
    doubling the size adds nothing.
    """

    @cache
    def trial_of(size: int) -> Trial | None:
        try:
            return Trial(endpoint, design.resized(size))
        except InputError:  # too small for its looks, or larger than the design allows
            return None

    def too_large(size: int) -> bool:
        return (trial := trial_of(size)) is None or len(trial.looks) > MOST_LOOKS_TRIED

    @cache
    def chances(size: int) -> tuple[float, float]:
        """The power, and the chance of running to the last look."""
        if (trial := trial_of(size)) is None:
            return 0.0, 0.0
        region, sampling = trial.region(threshold), DEFAULT_SAMPLING.for_trial(trial)
        assert endpoint.alternative is not None
        boundary, truths = trial.boundary(region, sponsor=sponsor), [endpoint.alternative]
        wins = as_threshold(threshold).trials
        result = characteristics(trial, truths, boundary, region, sampling, sponsor.lean, wins=wins)
        return result.approval[0], result.stopping[0, -1]

    def enough(size: int) -> bool:
        return chances(size)[0] >= power

    size = design.size
    while not enough(size):
        larger = size + bisect_left(range(size + 1, 2 * size + 1), True, key=too_large)
        if larger == size:
            return None
        (before, unfinished), (after, _) = chances(size), chances(larger)
        if before > 1e-6 and abs(after - before) < 1e-9 and unfinished < 1e-9:
            return None
        size = larger
    best = bisect_left(range(size + 1), True, key=enough)

    # With counts, power is a sawtooth in the size, so a smaller trial may also reach the goal.
    # The teeth are about 1/√n high, and power climbs that much within a few times √n patients.
    # Rare outcomes make them long as well: one for each that the null expects.
    if endpoint.statistic().has_ties:
        size, tooth = best - 1, 1 / min(endpoint.null, 1 - endpoint.null)
        while size > max(0, best - 10 * best**0.5 - 20 - tooth):
            if enough(size):
                best = size
            size -= 1
    return design.resized(best)
