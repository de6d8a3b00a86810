"""Kinds of reader. They judge what is published, which may decide how well a drug sells."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regsim.scenario.stakes import Stakes
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.beliefs import posterior
from regsim.trials.schema import Kind, Rate, Text
from regsim.trials.ties import reaches


class Literature(NamedTuple):
    """One round's publications, with an entry for each drug."""

    design: Ints
    n: Ints
    """Patients in the drug's published trials."""
    log_lr: Floats
    """The regulator's ratio, of those trials' pooled data."""
    missing: Ints
    """Trials that were run but not published."""
    p_value: Callable[[], Floats]
    """Computes the stage-wise p-value of each drug's latest trial; 1 if that points to harm."""
    prior: float
    """The chance that a new drug works."""
    log_factor: Floats
    """The pooled data's plain Bayes factor, of a drug that works against one that does not."""
    harmful: Bools
    """Where the ratio is two-sided, and the data lie on the worse side."""


class Reading(NamedTuple):
    belief: Floats
    """The reader's chance that each drug works."""
    convinced: Bools

    @classmethod
    def all_or_nothing(cls, convinced: Bools) -> "Reading":
        """The reading of one who holds no degrees of belief, and acts as if sure."""
        return cls(convinced.astype(float), convinced)


class Reader(Kind):
    """To add a kind of reader, subclass this with `read`."""

    name: Text = ""

    def memory(self, designs: int, attempts: int) -> Any:
        """What it knows before the first round."""
        return None

    @abstractmethod
    def read(self, literature: Literature, stakes: Stakes, memory: Any) -> Reading: ...

    def learn(self, literature: Literature, effective: Bools, memory: Any) -> None:
        """Update the memory once the truth about a round's drugs has come out."""


class Bayesian(Reader):
    """Updates on the published data alone, and is convinced at odds of W."""

    prior_effective: Rate | None = None

    def prior(self, literature: Literature, stakes: Stakes, memory: Any) -> Any:
        return self.prior_effective or literature.prior

    def read(self, literature: Literature, stakes: Stakes, memory: Any) -> Reading:
        prior = self.prior(literature, stakes, memory)
        needed = np.log(stakes.loss_ratio * (1 - prior) / prior)
        convinced = reaches(literature.log_factor, needed, literature.n)
        return Reading(posterior(prior, literature.log_factor), convinced)


class Sceptic(Bayesian):
    """A Bayesian who also learns what a choice of design, or a missing trial, says about a drug.

    Its prior for a drug with j trials missing is the share that worked among older drugs of the
    same design that had at least j missing. "At least" matters: whether the next trial went
    missing too depends on its result, which the published ratio already accounts for.
    """

    def memory(self, designs: int, attempts: int) -> Floats:
        """Counts of drugs, by [works][design][trials missing, at least]."""
        return np.zeros((2, designs, attempts))

    def prior(self, literature: Literature, stakes: Stakes, memory: Floats) -> Floats:
        weight = 10  # its opening prior counts for this many drugs
        opening = super().prior(literature, stakes, memory)
        shares = (memory[1] + weight * opening) / (memory.sum(axis=0) + weight)
        return shares[literature.design, literature.missing]

    def learn(self, literature: Literature, effective: Bools, memory: Floats) -> None:
        cells = np.ravel_multi_index(
            (effective, literature.design, literature.missing), memory.shape
        )
        exactly = np.bincount(cells, minlength=memory.size).reshape(memory.shape)
        memory += exactly[..., ::-1].cumsum(axis=-1)[..., ::-1]


class Frequentist(Reader):
    """Is convinced when the p-value that the design implies is at most `alpha`."""

    alpha: Rate = 0.05

    def read(self, literature: Literature, stakes: Stakes, memory: Any) -> Reading:
        surprise = -np.log(literature.p_value().clip(1e-300))
        return Reading.all_or_nothing(reaches(surprise, -math.log(self.alpha), literature.n))


class Bettor(Reader):
    """Stakes 1 against the null, trial after trial, and is convinced by a final 1/`alpha`.

    The peak of its capital does not count (Shafer, "A meditation on optional continuation").
    """

    alpha: Rate = 0.05

    def read(self, literature: Literature, stakes: Stakes, memory: Any) -> Reading:
        rich = reaches(literature.log_lr, -math.log(self.alpha), literature.n)
        return Reading.all_or_nothing(rich & ~literature.harmful)
