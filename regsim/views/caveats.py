"""The approximations behind a game's numbers, as sentences."""

from collections.abc import Iterable, Iterator

from regsim.game import boundaries
from regsim.game.game import Game
from regsim.game.near_ties import close_calls
from regsim.game.policies import Policies
from regsim.game.schedules import Schedules
from regsim.game.solution import Solution
from regsim.scenario.policies import Thresholds
from regsim.scenario.readers import Frequentist
from regsim.views.verdicts import choice_text
from regsim.views.wording import listed


def caveats_under(game: Game, policies: Iterable[Thresholds]) -> list[str]:
    """The approximations that hold under these policies, solved or played."""
    found = [
        caveat
        for thresholds in policies
        for actions, threshold in zip(game.actions, thresholds, strict=True)
        for trial in actions.trials
        for caveat in trial.caveats(threshold)
    ]
    if any(isinstance(reader, Frequentist) for reader in game.scenario.readers):
        found += _on_p_values(game)
    return list(dict.fromkeys(found))


def _on_p_values(game: Game) -> Iterator[str]:
    registered = any(each.evidence == "registered" for each in game.scenario.regulators)
    retries = registered and any(each.attempts > 1 for each in game.scenario.sponsors)
    for trial in game.trials:
        moved = retries and trial.design.follows_ratio
        if moved:
            yield (
                "Where earlier trials move a stopping rule, the frequentist reader rounds "
                "their evidence up, so its p-values are slightly too large."
            )
        if not (trial.simulated_if_slow() if moved else trial).is_exact:
            yield "Some of the frequentist reader's p-values come from simulated trials."


def caveats_of_solution(policies: Policies, solution: Solution) -> list[str]:
    game = policies.game
    caveats = caveats_under(game, (each.announced for each in solution.policies.values()))
    if simulated := [actions.name for actions in game.actions if not actions.is_exact]:
        caveats.append(
            f"Chances for {listed(simulated)} are simulated, and ± gives a standard error. "
            "Thresholds were chosen on one sample, and the figures come from another."
        )
        caveats += _on_close_calls(policies, solution)
    elif searched := [*(() if solution.exact else ("uniform", "optimal")), *solution.schedules]:
        caveats.append(
            f"The {listed(searched)} thresholds come from a numerical search, not from a proof "
            "over every threshold. The figures at those thresholds are exact."
        )
    if any(Schedules(game, blind=name == "blind").interpolates for name in solution.schedules):
        caveats.append(
            "With so many looks, a schedule is free only at the sizes where a trial ends and at a "
            "few knots before them. Between knots the log ratio follows a straight line."
        )
    crowded = [
        name
        for name, trial in zip(game.names, game.trials, strict=True)
        if boundaries.takes_boundaries(trial) and not boundaries.families_for(trial)
    ]
    if crowded:
        caveats.append(
            f"The classical boundaries were not searched for {listed(crowded)}; that needs "
            f"{boundaries.MOST_LOOKS} looks or fewer."
        )
    return caveats


def _on_close_calls(policies: Policies, solution: Solution) -> Iterator[str]:
    game, close = policies.game, dict[tuple[str, str], list[str]]()
    for policy, outcome in solution.policies.items():
        for group, *pair in close_calls(game, policies.precision, outcome.announced):
            choices = sorted(choice_text(game.scenario, each) for each in pair)
            close.setdefault((group, listed(choices)), []).append(policy)
    for (group, designs), under in close.items():
        yield (
            f"Under {listed(dict.fromkeys(under))}, the simulation cannot tell which of {designs} "
            f"pays {group} sponsors more, so the choice shown for them is uncertain."
        )
