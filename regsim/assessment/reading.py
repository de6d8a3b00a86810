"""Data as they were read, from a summary or from a table."""

from dataclasses import dataclass, field

import numpy as np

from regsim.assessment.findings import Names
from regsim.assessment.published import Estimates
from regsim.assessment.samples import Samples


@dataclass(frozen=True)
class Reading:
    data: Samples | Estimates
    names: Names = field(default_factory=Names)
    left_out: dict[str, int] = field(default_factory=dict)
    """The number of rows, by the reason why."""
    is_series: bool = False

    def arms(self, yes_or_no: bool) -> tuple[list[dict[str, float]], list[float]]:
        """Each arm's size and result; and its sd, if the data give them all."""
        if isinstance(self.data, Estimates):
            return [], []
        n, total, squares = (x.sum(axis=1) if self.is_series else x[:, -1] for x in self.data)
        arms = zip(n.tolist(), total.tolist(), strict=True)
        if yes_or_no:
            return [{"n": size, "successes": round(yes)} for size, yes in arms], []
        known = (n > 1).all() and not np.isnan(squares).any()
        sds = np.sqrt(squares / (n - 1)).tolist() if known else []
        return [{"n": size, "mean": summed / size} for size, summed in arms], sds
