"""The approximations behind a game's figures, as sentences."""

import math
from collections.abc import Iterable, Iterator
from itertools import product

from regsim.game import boundaries
from regsim.game.game import SPONSOR, Game, Plan
from regsim.game.optimiser import Optimiser
from regsim.game.outcome import Outcome
from regsim.scenario.readers import Frequentist
from regsim.scenario.regulators import Thresholds
from regsim.trials.thresholds import ThresholdLike
from regsim.views.wording import listed


def caveats_under(game: Game, policies: Iterable[Thresholds]) -> list[str]:
    """The approximations that hold under these policies, solved or played, as sentences."""
    found = [
        caveat
        for thresholds in policies
        for trial, threshold in zip(game.trials, thresholds, strict=True)
        for caveat in trial.caveats(threshold)
    ]
    if any(not pilot.trial.statistic.discrete for pilot in game.pilots.values()):
        found.append("Sponsors read a continuous pilot's result to within one of 200 classes.")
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


def caveats_of_solution(optimiser: Optimiser, policies: dict[str, Outcome]) -> list[str]:
    game = optimiser.game
    trials = dict(zip(game.names, game.trials, strict=True))
    caveats = caveats_under(game, (tuple(each.thresholds.values()) for each in policies.values()))
    if simulated := [name for name, trial in trials.items() if not trial.is_exact]:
        caveats.append(
            f"Chances for {listed(simulated)} are simulated, and ± gives a standard error. "
            "Thresholds were chosen on one sample, and the figures come from another."
        )
        caveats += _on_close_calls(game, policies)
    elif not optimiser.exact:
        caveats.append(
            "The uniform and optimal thresholds come from a numerical search, not from a proof "
            "over every threshold. The figures at those thresholds are exact."
        )
    if not simulated and not all(trial.is_exact for trial in game.searched):
        caveats.append(
            "That search used simulated chances, so the point of deterrence is approximate."
        )
    if crowded := [
        name
        for name, trial in trials.items()
        if boundaries.takes_boundaries(trial) and not boundaries.families_for(trial)
    ]:
        caveats.append(
            f"Boundaries that vary by look were not searched for {listed(crowded)}; that needs "
            f"{boundaries.MOST_LOOKS} looks or fewer."
        )
    return caveats


def _on_close_calls(game: Game, policies: dict[str, Outcome]) -> Iterator[str]:
    """Name the choices that another sample could reverse. With pilots, a few always could."""
    close: dict[tuple[str, str], list[str]] = {}
    groups = game.scenario.group_names()
    for (policy, solved), position in product(policies.items(), range(len(game.positions))):
        sponsor = game.scenario.sponsors[group := game.groups[position]]
        if sponsor.pilot or not sponsor.count:
            continue
        offers = [
            (*_payoff(game, position, name, solved.thresholds[name]), name)
            for name in set(game.scenario.menu(sponsor))
            if solved.thresholds[name] != math.inf
        ]
        if len(offers) > 1:
            (second, second_se, one), (best, best_se, other) = sorted(offers)[-2:]
            if best - second < 2 * (best_se + second_se):
                close.setdefault((groups[group], listed(sorted([one, other]))), []).append(policy)
    for (who, designs), under in close.items():
        yield (
            f"Under {listed(under)}, the simulation cannot tell which of {designs} pays {who} "
            "sponsors more, so the choice shown for them is uncertain."
        )


def _payoff(game: Game, position: int, name: str, threshold: ThresholdLike) -> tuple[float, float]:
    design, weights = game.names.index(name), game.weights[SPONSOR, position]
    motives, which = game.motives[design]
    result = game.characteristics(Plan(design, threshold, motives[which[position]]), threshold)
    return weights @ result.figures, result.standard_error(*weights[:-1].reshape(2, -1))
