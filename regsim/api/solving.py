"""The one-shot game, solved."""

from dataclasses import replace

from regsim.errors import unknown
from regsim.game import deterrence
from regsim.game.game import Game
from regsim.game.policies import Policies
from regsim.game.solution import Solution, solution
from regsim.results.progress import progress_bar
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.views.caveats import caveats_of_solution
from regsim.views.sensitivity import sensitivity_sentences
from regsim.views.verdicts import verdict_sentences


def solve(scenario: ScenarioLike, *, sensitivity: bool = False, progress: bool = True) -> Solution:
    """Solve the game of a lone regulator that keeps its word, with one attempt for each drug.

    With `sensitivity`, solve it again under one changed assumption at a time.
    """
    return solved(Game(read_scenario(scenario)), sensitivity, progress)[0]


def solved(game: Game, sensitivity: bool, progress: bool) -> tuple[Solution, Policies]:
    """The solution with its sentences, and the policies behind it."""
    with progress_bar(None, "policies tried", progress) as bar:
        policies = Policies(game, bar.update)
        found = solution(policies, sensitivity)
    verdict = replace(found.verdict, sentences=verdict_sentences(policies, found))
    found = replace(found, verdict=verdict, caveats=caveats_of_solution(policies, found))
    if found.sensitivity:
        sentences = sensitivity_sentences(game.scenario, found.sensitivity)
        found = replace(found, sensitivity=replace(found.sensitivity, sentences=sentences))
    return found, policies


def penalty_curve(scenario: ScenarioLike, design: str | None = None) -> deterrence.PenaltyCurve:
    """Utility against the threshold of `design`, with every other design at P·W.

    By default this is LR_t: the threshold of the first target design, or else of the last design.
    """
    game = Game(read_scenario(scenario))
    if design is not None and design not in game.names:
        raise unknown("design", design, game.names)
    index = game.names.index(design) if design else deterrence.penalised(game)
    return deterrence.penalty_curve(game, game.naive(), index)
