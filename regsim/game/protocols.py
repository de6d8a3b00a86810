"""Each design as a protocol needs it: its boundary on every scale, and its chances."""

from dataclasses import dataclass, field

import numpy as np

from regsim.errors import InputError, naming
from regsim.game.game import Game
from regsim.game.policies import Policies
from regsim.scenario.effects import Effects
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.trials.arrays import Floats, Ints
from regsim.trials.audit import Audit, audit
from regsim.trials.boundary import Boundary
from regsim.trials.designs import Design
from regsim.trials.evaluation import DEFAULT_SAMPLING, characteristics
from regsim.trials.layout import layout
from regsim.trials.schema import Rate, checked, validator
from regsim.trials.simulation import sample
from regsim.trials.sizing import PowerCurve
from regsim.trials.sponsor_type import Effect, SponsorType
from regsim.trials.statistics.allocated import Allocated
from regsim.trials.statistics.tables import Tables
from regsim.trials.thresholds import ThresholdLike, as_threshold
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
    type_one_error: float | None
    """Where the pairs are for a spread of drugs that do not work and do, approval at the null."""
    allocation: Audit | None
    caveats: list[str]
    _trial: Trial = field(repr=False)
    _boundary: Boundary = field(repr=False)
    _lean: int = field(repr=False)
    _one_of_several: bool = field(repr=False)
    _truths: tuple[Effect, Effect] = field(repr=False)

    @property
    def label(self) -> str:
        name = f"{self.name}, n = {self.size:,}" if self._one_of_several else self.name
        return f"{name} ({', '.join(self.sponsors)})" if self.sponsors else name

    @property
    def null(self) -> float:
        return self._trial.statistic.null

    @property
    def hypotheses(self) -> tuple[Effect, Effect]:
        """The drugs that do not work, and those that do."""
        return self._truths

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
    if power and scenario.drugs:
        raise InputError("power: a size for a given power needs one alternative, not [drugs]")
    game = Game(scenario)

    def trial_of(resized: Design) -> Trial:
        return scenario.trials(resized, game.effects.hypotheses)[0]

    thresholds, protocols = Policies(game).thresholds(scenario.regulators[0].policy), []
    for index, (actions, threshold) in enumerate(zip(game.actions, thresholds, strict=True)):
        for sponsor, groups in game.planners(index).items():
            with naming(f"designs.{actions.name}"):
                trials, sizes = actions.trials, None
                if power and not as_threshold(threshold).is_ban:
                    working = game.effects.typical(True)
                    curve = PowerCurve(actions.design, trial_of, working, threshold, sponsor)
                    sizes = curve.sizes_for(power)
                if sizes:
                    trials = [trial_of(actions.design.resized(sizes[0]))]
                protocols += [
                    _protocol(
                        actions.name,
                        groups,
                        trial,
                        threshold,
                        sponsor,
                        sizes,
                        game.effects,
                        len(trials) > 1,
                    )
                    for trial in trials
                ]
    return protocols


def _protocol(
    name: str,
    groups: list[str],
    trial: Trial,
    threshold: ThresholdLike,
    sponsor: SponsorType,
    sizes: tuple[int, int] | None,
    effects: Effects,
    one_of_several: bool,
) -> Protocol:
    statistic, looks, region = trial.statistic, trial.looks, trial.region(threshold)
    boundary, sampling = trial.boundary(region, sponsor=sponsor), DEFAULT_SAMPLING.for_trial(trial)
    truths, wins = (effects.typical(False), effects.typical(True)), as_threshold(threshold).trials
    result = characteristics(trial, truths, boundary, region, sampling, sponsor.lean, wins=wins)
    type_one_error = None
    if effects.hypotheses.weighted is not None:
        at_null = characteristics(trial, [trial.statistic.null], boundary, region, wins=wins)
        type_one_error = float(at_null.approval[0])
    caveats = trial.caveats(threshold)
    if not statistic.as_planned(looks):
        caveats.append("z, p and effect are approximate: they hold for a perfectly balanced trial.")
    if isinstance(statistic, Tables):
        caveats.append(
            "With two arms, a result's worth depends on both counts. Each row converts between z, "
            "ratio and effect for a control arm with the events that it expects, and says "
            '"none" if nothing would then win. The chances are exact, over every result.'
        )
    audited = audit(trial, boundary, sponsor.lean) if isinstance(statistic, Allocated) else None
    return Protocol(
        name=name,
        sponsors=groups if trial.design.personal or trial.design.steerable else [],
        threshold=threshold,
        size=trial.design.size,
        smallest_size=sizes[0] if sizes else None,
        lasting_size=sizes[1] if sizes else None,
        better=trial.endpoint.better,
        looks=looks,
        scale=statistic.scale_name,
        **layout(trial, region, boundary)._asdict(),
        stopping=result.stopping,
        approving=result.approving,
        approval=result.approval,
        approval_se=result.approval_se,
        expected_n=result.expected_n,
        expected_n_se=result.expected_n_se,
        trials=result.trials,
        type_one_error=type_one_error,
        allocation=audited,
        caveats=caveats,
        _trial=trial,
        _boundary=boundary,
        _lean=sponsor.lean,
        _one_of_several=one_of_several,
        _truths=truths,
    )
