"""Composite hypotheses: the drugs that work, against those that do not."""

from typing import NamedTuple

import numpy as np

from regsim.trials.arrays import Bools, Floats


class Contrast(NamedTuple):
    """Effects and their weights, in two groups. Its ratio is that of the groups' mixtures."""

    effects: Floats
    works: Bools
    weights: Floats

    def mixtures(self, natural: Floats, cumulant: Floats) -> tuple[Floats, Floats]:
        """Both groups as `kernels.mixtures` takes them, given each effect's parameters."""

        def mixture(members: Bools) -> Floats:
            members = members & (self.weights > 0)
            log_weights = np.log(self.weights[members] / self.weights[members].sum())
            return np.array([natural[members], cumulant[members], log_weights])

        return mixture(self.works), mixture(~self.works)
