"""What each reader makes of the data."""

from collections.abc import Callable

import numpy as np

from regsim.assessment.evidence import Evidence
from regsim.assessment.setting import Setting
from regsim.scenario.readers import Literature, Reader
from regsim.trials.beliefs import Belief, posterior

OVERWHELMING = 600.0  # a log ratio that settles any reader's mind


class Readers:
    def __init__(
        self, setting: Setting, evidence: Evidence, belief: Belief, shows_an_effect: bool
    ) -> None:
        self._setting, self._evidence, self._belief = setting, evidence, belief
        self._log_factor = None
        self.posterior = None
        """The chance that the drug works."""
        if not evidence.no_ratio:
            self._log_factor = evidence.log_lr
            if not belief.follows_ratio:
                self._log_factor = float(
                    belief.log_factor(
                        evidence.statistic.totals(evidence.statistics[-1:], evidence.sizes[-1:])
                    )[0]
                )
            self.posterior = float(posterior(belief.prior, self._log_factor))
        self._shows_an_effect = shows_an_effect

    def convinced(self, p_design: float | None) -> dict[str, bool | None]:
        return {reader.name: self._view(reader, p_design) for reader in self._setting.readers}

    def _view(self, reader: Reader, p: float | None) -> bool | None:
        """None if the reader's answer turns on a figure that is missing."""
        if not self._shows_an_effect:  # harm convinces nobody, nor do data that say nothing
            return False
        asked_for_p = False

        def p_value() -> float:
            nonlocal asked_for_p
            asked_for_p = True
            return 1.0 if p is None else p

        log_lr, log_factor = self._evidence.log_lr, self._log_factor
        if log_lr is None or log_factor is None:
            views = {self._read(reader, x, x, p_value) for x in (-OVERWHELMING, OVERWHELMING)}
        else:
            views = {self._read(reader, log_lr, log_factor, p_value)}
        if len(views) > 1 or (asked_for_p and p is None):
            return None
        return views.pop()

    def _read(
        self, reader: Reader, log_lr: float, log_factor: float, p_value: Callable[[], float]
    ) -> bool:
        zero, stakes = np.zeros(1, np.int64), self._setting.stakes
        literature = Literature(
            design=zero,
            n=np.array([self._evidence.n]),
            log_lr=np.array([log_lr]),
            missing=zero,
            p_value=lambda: np.array([p_value()]),
            prior=self._belief.prior,
            log_factor=np.array([log_factor]),
            harmful=np.zeros(1, np.bool_),
        )
        return bool(reader.read(literature, stakes, reader.memory(1, 1)).convinced[0])
