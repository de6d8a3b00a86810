"""Solve a game: the policies, the paper's quantities, and what they add up to."""

from dataclasses import dataclass, field
from typing import Any

from regsim.game.boundaries import BestLevel
from regsim.game.ceiling import ceiling
from regsim.game.deterrence import least_credibility, paper_deterrence
from regsim.game.implied import ImpliedStakes, implied_stakes
from regsim.game.near_ties import NearTie, near_tie
from regsim.game.outcome import Cut, Outcome, cuts, outcome
from regsim.game.paper import Paper, paper, the_two_designs
from regsim.game.policies import Policies
from regsim.game.sensitivity import Sensitivity, vary_assumptions
from regsim.game.verdict import Gain, Verdict, verdict
from regsim.scenario.policies import SCHEDULE_POLICIES
from regsim.trials.thresholds import ThresholdLike


@dataclass(frozen=True)
class AlphaLimit:
    """What `max_alpha` costs."""

    cost: Gain
    thresholds: dict[str, ThresholdLike]
    """The optimal policy without the limit."""
    breaches: list[str]
    """The policies that break it."""


@dataclass(frozen=True)
class Solution:
    title: str
    better: str
    scale: str
    """What critical values are: z, t or successes."""
    pw: float
    policies: dict[str, Outcome]
    """naive, ban, uniform and optimal; blind and tailored with `schedules`; informed if there is a
    `[truth]`; those of `[policies]`; and "own" if the first regulator lists its thresholds."""
    verdict: Verdict
    schedules: dict[str, dict[str, list[Cut]]]
    """For blind and tailored, and for each design, what wins at each size."""
    near_ties: dict[str, NearTie]
    """By policy."""
    paper: Paper | None
    deterrence: float | None
    """The LR_t above which selfish sponsors leave the target design, when LR_f = P·W."""
    least_credibility: float | None
    """The `keeps_word` above which a ban deters selfish sponsors who watch the record."""
    alpha_limit: AlphaLimit | None
    implied_stakes: dict[str, ImpliedStakes]
    """For each design that the scenario's own policy judges by p or alpha."""
    boundaries: dict[str, dict[str, BestLevel]]
    """For each design with looks, the best level of each family of boundaries."""
    ceiling: float | None
    """The utility that no policy can pass, even one that asks as many trials as a named one."""
    one_trial_ceiling: float | None
    sensitivity: Sensitivity | None
    exact: bool
    """Whether uniform and optimal are proven over all attainable thresholds."""
    set_aside: list[str]
    """The parts of the scenario that the solution ignores."""
    caveats: list[str] = field(default_factory=list)
    """The approximations behind the numbers."""


def outcomes(policies: Policies) -> dict[str, Outcome]:
    return {
        name: outcome(policies.game, policies.thresholds(policy))
        for name, policy in policies.to_compare().items()
    }


def solution(policies: Policies, sensitivity: bool = False) -> Solution:
    """That of a lone regulator which keeps its word, with one attempt for each drug."""
    game, scenario = policies.game, policies.game.scenario
    compared, pair = outcomes(policies), the_two_designs(game)
    most, in_one_trial = scenario.most_patients(), scenario.most_patients(one_trial=True)
    ceilings = {patients: ceiling(game, patients) for patients in {most, in_one_trial}}
    return Solution(
        title=scenario.title,
        better=scenario.endpoint.better,
        scale=game.trials[0].statistic.scale_name,
        pw=game.pw,
        policies=compared,
        verdict=verdict(game, compared, policies.precision.tolerance),
        schedules={
            name: {each.name: cuts(each, found.thresholds[each.name]) for each in game.actions}
            for name, found in compared.items()
            if name in SCHEDULE_POLICIES
        },
        near_ties={
            name: tie
            for name, found in compared.items()
            if (tie := near_tie(game, found.announced))
        },
        paper=pair and paper(game, *pair),
        deterrence=pair and paper_deterrence(game, *pair),
        least_credibility=pair and least_credibility(game, *pair),
        alpha_limit=_alpha_limit(policies, compared),
        implied_stakes=implied_stakes(game, compared["own"].announced) if "own" in compared else {},
        boundaries=policies.boundaries,
        ceiling=ceilings[most],
        one_trial_ceiling=ceilings[in_one_trial],
        sensitivity=vary_assumptions(policies) if sensitivity else None,
        exact=policies.proven,
        set_aside=scenario.beyond_one_shot(),
    )


def _alpha_limit(policies: Policies, compared: dict[str, Outcome]) -> AlphaLimit | None:
    game = policies.game
    if game.scenario.stakes.max_alpha is None:
        return None
    unlimited = outcome(game, policies.unlimited)
    return AlphaLimit(
        cost=Gain.between(unlimited, compared["optimal"], policies.precision.tolerance),
        thresholds=unlimited.thresholds,
        breaches=[
            name
            for name, each in compared.items()
            if name not in ("uniform", "optimal", "informed") and game.breaks_limit(each.announced)
        ],
    )


def schedule_rows(found: Solution) -> list[dict[str, Any]]:
    """Its schedules as one long table."""
    return [
        {"policy": policy, "design": design} | vars(cut)
        for policy, designs in found.schedules.items()
        for design, sizes in designs.items()
        for cut in sizes
    ]
