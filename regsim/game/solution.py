"""Solve a scenario: the policies, the paper's quantities, and what they add up to."""

from dataclasses import dataclass, replace

from regsim.game import advice, boundaries
from regsim.game.advice import AlphaLimit
from regsim.game.boundaries import BestLevel
from regsim.game.caveats import caveats_of_solution
from regsim.game.game import Game
from regsim.game.implied import ImpliedStakes, implied_stakes
from regsim.game.optimiser import Optimiser
from regsim.game.outcome import Outcome, outcome
from regsim.game.paper import Paper, deterrence, least_credibility, paper, the_two_designs
from regsim.game.sensitivity import Sensitivity
from regsim.game.sensitivity import sensitivity as vary_assumptions
from regsim.game.verdict import Verdict, verdict
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.scenario.regulators import NAMED_POLICIES, Committed, Policy
from regsim.scenario.scenario import Scenario
from regsim.trials.alpha_rules import AlphaRule
from regsim.trials.thresholds import PValue


@dataclass(frozen=True)
class Solution:
    title: str
    policies: dict[str, Outcome]
    """naive, ban, uniform and optimal; "informed" if there is a `[truth]`; and "own" if the first
    regulator lists its thresholds."""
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
    """The utility that no policy can pass."""
    verdict: Verdict
    sensitivity: Sensitivity | None
    exact: bool
    """Whether the optimum is proven over all attainable thresholds, and not found by a search."""
    set_aside: list[str]
    """The parts of the scenario that the solution ignores."""
    caveats: list[str]
    """The approximations behind the figures."""


def solve(scenario: ScenarioLike, *, sensitivity: bool = False) -> Solution:
    """Solve the game of a lone regulator that keeps its word, with one attempt for each drug.

    With `sensitivity`, solve it again under one changed assumption at a time.
    """
    return solution(Optimiser(Game(read_scenario(scenario))), sensitivity)


def policies_of(scenario: Scenario) -> dict[str, Policy]:
    """The policies to compare, by name."""
    own, names = (
        scenario.regulators[0].policy,
        NAMED_POLICIES + ("informed",) * bool(scenario.truth),
    )
    return {name: name for name in names} | ({} if isinstance(own, str) else {"own": own})


def outcomes(optimiser: Optimiser) -> dict[str, Outcome]:
    return {
        name: outcome(optimiser.game, optimiser.thresholds(policy))
        for name, policy in policies_of(optimiser.game.scenario).items()
    }


def solution(optimiser: Optimiser, sensitivity: bool = False) -> Solution:
    game, scenario, policies = optimiser.game, optimiser.game.scenario, outcomes(optimiser)
    optimal, pair = policies["optimal"], the_two_designs(game)
    limit, implied = advice.alpha_limit(optimiser, optimal), _implied(game, policies.get("own"))
    levels = boundaries.best_levels(game, optimiser.optimal)
    answer = verdict(game, policies, optimiser.tolerance)
    sentences = [
        *answer.sentences,
        *(advice.on_implied_stakes(game, implied, policies["own"]) if implied else ()),
        *(advice.on_alpha_limit(game, limit, policies) if limit else ()),
        *advice.on_steering(game, optimal),
        *advice.on_boundaries(levels, optimal, optimiser.tolerance),
        *([advice.on_truth(game, optimal, policies["informed"])] if scenario.truth else ()),
    ]
    return Solution(
        title=scenario.title,
        policies=policies,
        paper=pair and paper(game, *pair),
        deterrence=pair and deterrence(game, optimiser.curves[pair[1]], *pair),
        least_credibility=pair and least_credibility(game, *pair),
        alpha_limit=limit,
        implied_stakes=implied,
        boundaries=levels,
        ceiling=boundaries.ceiling(game),
        verdict=replace(answer, sentences=sentences),
        sensitivity=vary_assumptions(optimiser) if sensitivity else None,
        exact=optimiser.exact,
        set_aside=set_aside(scenario),
        caveats=caveats_of_solution(optimiser, policies),
    )


def _implied(game: Game, own: Outcome | None) -> dict[str, ImpliedStakes]:
    return {
        name: stakes
        for design, (name, rule) in enumerate(own.thresholds.items() if own else ())
        if isinstance(rule, PValue | AlphaRule) and (stakes := implied_stakes(game, design, rule))
    }


def set_aside(scenario: Scenario) -> list[str]:
    """Where a scenario goes beyond the game that can be solved."""
    first, sponsors = scenario.regulators[0], [s for s in scenario.sponsors if s.count]
    beyond = {
        "the other regulators": len(scenario.regulators) > 1,
        "that the regulator may break its word": first.keeps_word < 1,
        "that the regulator revises its announcement": type(first) is not Committed,
        "that sponsors learn from experience": any(
            sponsor.learns_from != "announcement" for sponsor in sponsors
        ),
        "repeated attempts": any(sponsor.attempts > 1 for sponsor in sponsors),
    }
    return [what for what, applies in beyond.items() if applies]
