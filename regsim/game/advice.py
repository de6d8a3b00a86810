"""How far the optimum can be trusted, in sentences that follow the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from regsim.game.boundaries import BestLevel
from regsim.game.game import Game
from regsim.game.implied import ImpliedStakes
from regsim.game.optimiser import Optimiser
from regsim.game.outcome import Outcome, outcome
from regsim.game.verdict import Gain
from regsim.trials.thresholds import ThresholdLike
from regsim.views.wording import amount, asks, interval_text, listed


@dataclass(frozen=True)
class AlphaLimit:
    """What `max_alpha` costs."""

    cost: Gain
    thresholds: dict[str, ThresholdLike]
    """The optimal policy without the limit."""


def alpha_limit(optimiser: Optimiser, optimal: Outcome) -> AlphaLimit | None:
    if optimiser.game.scenario.stakes.max_alpha is None:
        return None
    free = outcome(optimiser.game, optimiser.uncapped)
    return AlphaLimit(Gain.between(free, optimal, optimiser.tolerance), free.thresholds)


def on_alpha_limit(game: Game, limit: AlphaLimit, policies: dict[str, Outcome]) -> Iterator[str]:
    cap = game.scenario.stakes.max_alpha or 1.0
    subject = f"Holding every design's false approvals to {cap:g}"
    if limit.cost.answer == "pays":
        free = asks(limit.thresholds)
        yield f"{subject} costs {limit.cost} per drug; without it the optimum {free}."
    else:
        yield f"{subject} costs nothing{limit.cost.qualifier}."
    breaches = [
        name
        for name in ("naive", "ban", "own")
        if name in policies and game.breaks_limit(tuple(policies[name].thresholds.values()))
    ]
    if breaches:
        verb = "policy breaks" if len(breaches) == 1 else "policies break"
        yield f"The {listed(breaches)} {verb} that limit."


def on_truth(game: Game, optimal: Outcome, informed: Outcome) -> str:
    really = amount(optimal.true_utility, optimal.true_utility_se)
    # Where patients cost something, trials that are refused are a loss too.
    nothing = "having no trials" if game.scenario.stakes.patient_cost else "approving nothing"
    harm = f", which is worse than {nothing}" if optimal.true_utility < 0 else ""
    found = (
        f"As drugs really behave, the optimal policy earns {really} per drug{harm}, where it "
        f"expects {amount(optimal.utility, optimal.utility_se)}."
    )
    if informed.thresholds == optimal.thresholds:
        return f"{found} A regulator who knew the truth would announce the same."
    return (
        f"{found} A regulator who knows the truth {asks(informed.thresholds)}, and earns "
        f"{amount(informed.true_utility, informed.true_utility_se)}."
    )


def on_implied_stakes(game: Game, implied: dict[str, ImpliedStakes], own: Outcome) -> Iterator[str]:
    for name, stakes in implied.items():
        where = f"of {'about ' * stakes.approximate}{stakes.pw:.3g}"
        if stakes.interval:
            where = f"in {interval_text(*stakes.interval)}"
        yield (
            f"For {name}, {own.thresholds[name]} would be the right level at a P·W {where}; here "
            f"P·W is {game.scenario.stakes.pw:.4g}."
        )


def on_boundaries(
    levels: dict[str, dict[str, BestLevel]], optimal: Outcome, tolerance: float
) -> Iterator[str]:
    for name, families in levels.items():
        best = max(families.values(), key=lambda level: level.utility)
        gain = Gain.of(
            best.utility - optimal.utility, best.utility_se + optimal.utility_se, tolerance
        )
        if gain.answer == "pays":
            yield (
                f"A boundary that varies by look beats every constant ratio: for {name}, "
                f"{best.threshold} earns {gain} more per drug than the optimal policy."
            )


def on_steering(game: Game, optimal: Outcome) -> Iterator[str]:
    hidden, scenario = getattr(game.scenario.endpoint, "hidden", 0), game.scenario
    for name, design in scenario.designs.items():
        steerers = [
            f"{group} sponsors lean {sponsor.lean:+d}"
            for group, sponsor in zip(scenario.group_names(), scenario.sponsors, strict=True)
            if sponsor.lean and name in optimal.responses.get(group, ())
        ]
        if hidden and design.steerable and steerers and optimal.thresholds[name] != float("inf"):
            yield (
                f"The optimum keeps {name}, which can be steered. That rests on knowing the bias "
                f"exactly: that {listed(steerers)}, and that the hidden prognosis has correlation "
                f"{hidden:g} with the outcome. A stronger bias would get useless drugs through, "
                "while a ban needs no such knowledge."
            )
