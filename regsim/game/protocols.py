"""Each design as a protocol needs it: its boundary on every scale, and its chances."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regsim.errors import naming
from regsim.game.game import Game
from regsim.game.optimiser import Optimiser
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.trials.arrays import Floats, Ints
from regsim.trials.audit import Audit, audit
from regsim.trials.boundary import Boundary
from regsim.trials.evaluation import DEFAULT_SAMPLING, characteristics
from regsim.trials.layout import layout
from regsim.trials.schema import Rate, checked, validator
from regsim.trials.simulation import sample
from regsim.trials.sizing import PowerCurve
from regsim.trials.sponsor_type import Effect, SponsorType
from regsim.trials.statistics.allocated import Allocated
from regsim.trials.statistics.tables import Tables
from regsim.trials.thresholds import ThresholdLike
from regsim.trials.trial import Trial

_check_power = validator(Rate)


@dataclass(frozen=True)
class Protocol:
    """Per-look arrays are NaN where nothing wins. Pairs are for the null and the alternative."""

    name: str
    sponsors: list[str]
    """The groups that it holds for, if the design's behaviour depends on the sponsor."""
    threshold: ThresholdLike
    size: int
    smallest_size: int | None
    """With `power`, the size that was found; None if none reaches it."""
    lasting_size: int | None
    """The size from which every larger trial reaches it too. On counts, power is a sawtooth."""
    better: str
    """The side of the null on which a drug helps: "higher", "lower" or "either"."""
    looks: Ints
    scale: str
    critical: Floats
    """The z, t or count of successes that stops the trial with approval."""
    critical_other_side: Floats
    """Where it stops in the other tail: for harm, or if either side is better, with approval."""
    p: Floats
    """The one-sided nominal p-value of `critical`."""
    likelihood_ratio: Floats
    effect: Floats
    """The estimate of the effect at `critical`."""
    continues: Floats
    """Where the trial goes on, by [end][look]: two ends for each interval of the statistic."""
    stopping: Floats
    approving: Floats
    approval: Floats
    approval_se: Floats
    expected_n: Floats
    expected_n_se: Floats
    trials: int | None
    """The number of simulated trials behind the chances, or None if they are exact."""
    allocation: Audit | None
    caveats: list[str]
    _trial: Trial = field(repr=False)
    _boundary: Boundary = field(repr=False)
    _lean: int = field(repr=False)

    @property
    def label(self) -> str:
        return f"{self.name} ({', '.join(self.sponsors)})" if self.sponsors else self.name

    @property
    def hypotheses(self) -> tuple[float, Any]:
        return self._trial.statistic.null, self._trial.statistic.alternative

    @property
    def gives_up(self) -> bool:
        """Whether a trial can stop early without approval."""
        return bool((self.stopping - self.approving)[:, :-1].max(initial=0) > 1e-12)

    @property
    def gives_up_edges(self) -> Floats:
        """Where stops other than `critical` and its other side begin, and NaN elsewhere."""
        statistic, edges = self._trial.statistic, self.continues
        if not self.gives_up:
            return np.full_like(edges, np.nan)
        if statistic.discrete:  # the first count beyond each end
            edges = edges + statistic.direction * np.resize([-1, 1], (len(edges), 1))
            edges[(edges < 0) | (edges > self.looks)] = np.nan
        for known in (self.critical, self.critical_other_side):
            edges = np.where(abs(edges - known) <= 1e-9, np.nan, edges)
        return edges

    def sample_paths(self, truth: Effect, trials: int, seed: int = 1) -> Floats:
        """The statistic of sampled trials at each look, and NaN after they stop."""
        paths = np.full((trials, len(self.looks)), np.nan)
        sample(self._trial, self._boundary, truth, np.arange(trials), seed, paths, self._lean)
        return self._trial.statistic.reported(paths, self.looks)


def design(scenario: ScenarioLike, power: float | None = None) -> list[Protocol]:
    """Lay out every design under the first regulator's policy.

    With `power`, each design first takes the smallest size that reaches it at the same threshold.
    """
    scenario = read_scenario(scenario)
    power = None if power is None else checked(_check_power, power, "power")
    thresholds = Optimiser(Game(scenario)).thresholds(scenario.regulators[0].policy)
    protocols = []
    for (name, design), threshold in zip(scenario.designs.items(), thresholds, strict=True):
        for motive, groups in scenario.motives(name).items():
            with naming(f"designs.{name}"):
                sizes = None
                if power and threshold != np.inf:
                    curve = PowerCurve(design, scenario.endpoint, threshold, motive)
                    sizes = curve.sizes_for(power)
                trial = scenario.trial(design.resized(sizes[0]) if sizes else design)
                protocols.append(_protocol(name, groups, trial, threshold, motive, sizes))
    return protocols


def _protocol(
    name: str,
    groups: list[str],
    trial: Trial,
    threshold: ThresholdLike,
    motive: SponsorType,
    sizes: tuple[int, int] | None,
) -> Protocol:
    test_statistic, looks, region = trial.statistic, trial.looks, trial.region(threshold)
    boundary, sampling = trial.boundary(region, sponsor=motive), DEFAULT_SAMPLING.for_trial(trial)
    truths: list[Any] = [test_statistic.null, test_statistic.alternative]
    result = characteristics(trial, truths, boundary, region, sampling, motive.lean)
    caveats = trial.caveats(threshold)
    if not test_statistic.as_planned(looks):
        caveats.append("z, p and effect are approximate: they hold for a perfectly balanced trial.")
    if isinstance(test_statistic, Tables):
        caveats.append(
            "With two arms, a result's worth depends on both counts. Each row converts between z, "
            "ratio and effect for a control arm with the events that it expects, and says "
            '"none" if nothing would then win. The chances are exact, over every result.'
        )
    return Protocol(
        name=name,
        sponsors=groups if trial.design.personal or trial.design.steerable else [],
        threshold=threshold,
        size=trial.design.size,
        smallest_size=sizes[0] if sizes else None,
        lasting_size=sizes[1] if sizes else None,
        better=trial.endpoint.better,
        looks=looks,
        scale=test_statistic.scale_name,
        **layout(trial, region, boundary)._asdict(),
        stopping=result.stopping,
        approving=result.approving,
        approval=result.approval,
        approval_se=result.approval_se,
        expected_n=result.expected_n,
        expected_n_se=result.expected_n_se,
        trials=result.trials,
        allocation=audit(trial, boundary, motive.lean)
        if isinstance(test_statistic, Allocated)
        else None,
        caveats=caveats,
        _trial=trial,
        _boundary=boundary,
        _lean=motive.lean,
    )
