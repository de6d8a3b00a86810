"""What each reader makes of the data."""

from itertools import product

import numpy as np

from regsim.assessment.evidence import Evidence
from regsim.scenario.effects import Effects
from regsim.scenario.readers import Literature, Reader
from regsim.scenario.stakes import Stakes
from regsim.trials.beliefs import Belief, posterior

# In place of a figure that is missing, a reader is shown both its extremes.
EXTREME_LOG_RATIOS = [(-600.0, -600.0), (600.0, 600.0)]
EXTREME_P_VALUES = [1e-300, 1.0]


class Readers:
    def __init__(
        self, stakes: Stakes, evidence: Evidence, belief: Belief, effects: Effects | None,
        either: bool,
    ) -> None:  # fmt: skip
        self._stakes, self._n, self._prior = stakes, evidence.n, belief.prior
        self._shows_an_effect = _shows_an_effect(evidence, effects, either)
        self._log_ratios = EXTREME_LOG_RATIOS
        self.posterior = None
        """The chance that the drug works."""
        if evidence.log_lr is not None and not evidence.no_ratio:
            log_factor = evidence.log_lr
            if not belief.follows_ratio:
                totals = evidence.statistic.totals(evidence.statistics[-1:], evidence.sizes[-1:])
                log_factor = float(belief.log_factor(totals)[0])
            self._log_ratios = [(evidence.log_lr, log_factor)]
            self.posterior = float(posterior(belief.prior, log_factor))

    def view(self, reader: Reader, p_design: float | None) -> bool | None:
        """Whether the reader is convinced; None if that turns on a figure that is missing."""
        if not self._shows_an_effect:  # harm convinces nobody, nor do data that say nothing
            return False
        figures = product(self._log_ratios, EXTREME_P_VALUES if p_design is None else [p_design])
        views = {self._read(reader, *log_ratios, p) for log_ratios, p in figures}
        return views.pop() if len(views) == 1 else None

    def _read(self, reader: Reader, log_lr: float, log_factor: float, p: float) -> bool:
        zero = np.zeros(1, np.int64)
        literature = Literature(
            design=zero,
            n=np.array([self._n]),
            log_lr=np.array([log_lr]),
            missing=zero,
            p_value=lambda: np.array([p]),
            prior=self._prior,
            log_factor=np.array([log_factor]),
            harmful=np.zeros(1, np.bool_),
        )
        return bool(reader.read(literature, self._stakes, reader.memory(1, 1)).convinced[0])


def _shows_an_effect(evidence: Evidence, effects: Effects | None, either: bool) -> bool:
    """Whether the estimate is on the better side of the null, or is that of a drug that works."""
    direction = evidence.statistic.direction
    if either:
        return evidence.sign != 0
    if effects and direction * (evidence.estimate.value - effects.worthwhile) > 0:
        return True
    return direction * evidence.sign > 0
