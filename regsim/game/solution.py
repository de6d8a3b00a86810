"""Solve a scenario: the policies, the paper's quantities, and what they add up to."""

from dataclasses import dataclass

from regsim.game.files import ScenarioLike, read_scenario
from regsim.game.game import Game
from regsim.game.optimiser import Optimiser
from regsim.game.outcome import Outcome, outcome
from regsim.game.paper import Paper, deterrence, least_credibility, paper, the_two_designs
from regsim.game.regulators import NAMED_POLICIES, Committed, Policy
from regsim.game.scenario import Scenario
from regsim.game.verdict import Verdict, verdict


@dataclass(frozen=True)
class Solution:
    title: str
    policies: dict[str, Outcome]
    """naive, ban, uniform and optimal, and "own" if the first regulator lists its thresholds."""
    paper: Paper | None
    deterrence: float | None
    """The LR_t above which selfish sponsors leave the target design, when LR_f = P·W."""
    least_credibility: float | None
    """The `keeps_word` above which a ban deters selfish sponsors who watch the record."""
    verdict: Verdict
    exact: bool
    """Whether the optimum is proven over all attainable thresholds, and not found by a search."""
    set_aside: list[str]
    """The parts of the scenario that the solution ignores."""
    caveats: list[str]
    """The approximations behind the figures."""


def solve(scenario: ScenarioLike) -> Solution:
    """Solve the game of a lone regulator that keeps its word, with one attempt for each drug."""
    return solution(Optimiser(Game(read_scenario(scenario))))


def policies_of(scenario: Scenario) -> dict[str, Policy]:
    """The policies to compare, by name."""
    own = scenario.regulators[0].policy
    return {name: name for name in NAMED_POLICIES} | ({} if isinstance(own, str) else {"own": own})


def solution(optimiser: Optimiser) -> Solution:
    game, scenario = optimiser.game, optimiser.game.scenario
    policies = {
        name: outcome(game, optimiser.thresholds(policy))
        for name, policy in policies_of(scenario).items()
    }
    pair = the_two_designs(game)
    return Solution(
        title=scenario.title,
        policies=policies,
        paper=pair and paper(game, *pair),
        deterrence=pair and deterrence(game, optimiser.curves[pair[1]], *pair),
        least_credibility=pair and least_credibility(game, *pair),
        verdict=verdict(game, policies, optimiser.tolerance),
        exact=optimiser.exact,
        set_aside=set_aside(scenario),
        caveats=_caveats(optimiser, policies),
    )


def set_aside(scenario: Scenario) -> list[str]:
    """Where a scenario goes beyond the game that can be solved."""
    first, sponsors = scenario.regulators[0], [s for s in scenario.sponsors if s.count]
    beyond = {
        "the other regulators": len(scenario.regulators) > 1,
        "that the regulator may break its word": first.keeps_word < 1,
        "that the regulator revises its announcement": type(first) is not Committed,
        "that sponsors learn from experience": any(
            s.learns_from != "announcement" for s in sponsors
        ),
        "repeated attempts": any(sponsor.attempts > 1 for sponsor in sponsors),
    }
    return [what for what, applies in beyond.items() if applies]


def _caveats(optimiser: Optimiser, policies: dict[str, Outcome]) -> list[str]:
    game, caveats = optimiser.game, []
    for name, trial in zip(game.names, game.trials, strict=True):
        caveats += [
            text for each in policies.values() for text in trial.caveats(each.thresholds[name])
        ]
    simulated = [name for name, t in zip(game.names, game.trials, strict=True) if not t.is_exact]
    if simulated:
        caveats.append(
            f"Chances for {', '.join(simulated)} are simulated. Thresholds were chosen on one "
            "sample, and the figures and their standard errors come from another."
        )
    elif not optimiser.exact:
        caveats.append(
            "The uniform and optimal thresholds come from a numerical search, not from a proof "
            "over every threshold. The figures at those thresholds are exact."
        )
    if any(not pilot.trial.family.discrete for pilot in game.pilots.values()):
        caveats.append("Sponsors read a continuous pilot's result to within one of 200 classes.")
    return list(dict.fromkeys(caveats))
