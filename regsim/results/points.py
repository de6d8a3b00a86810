"""One point of a sweep: its rows in the table."""

from typing import Any

from regsim.errors import InputError, interruptible
from regsim.game.game import Game
from regsim.game.optimiser import Optimiser
from regsim.game.outcome import BASELINES, RATES, Outcome
from regsim.game.paper import paper, the_two_designs
from regsim.game.solution import outcomes, set_aside
from regsim.game.verdict import Gain, mechanism
from regsim.scenario.scenario import Scenario

Row = dict[str, Any]
Part = tuple[int, list[Row]]
"""A task's number, and its rows."""
FIGURES = [
    name + suffix
    for name in ("utility", "true_utility", *BASELINES, *RATES)
    for suffix in ("", "_se")
]


def point_rows(scenario: Scenario, exact: bool) -> list[Row]:
    """A row for each policy, or one row with the reason why the point failed."""
    try:
        with interruptible():
            return _rows(Optimiser(Game(scenario)), exact)
    except Exception as error:  # one point, or a user's own kind, must not end the sweep
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return [{"error": f"{kind}{error}"}]


def _rows(optimiser: Optimiser, exact: bool) -> list[Row]:
    game, policies = optimiser.game, outcomes(optimiser)
    figures = _solved(game, policies) if exact else _played(optimiser, policies)
    common: Row = {"mechanism": mechanism(game, policies["naive"], policies["optimal"])[0]}
    if pair := the_two_designs(game):
        quantities = paper(game, *pair)
        common["condition_holds"] = quantities.condition_holds
        common["condition_margin"] = quantities.delta_0 * quantities.pw - quantities.delta_a
    if exact:
        common |= {"proven": optimiser.exact, "set_aside": "; ".join(set_aside(game.scenario))}
    return [
        {"policy": name}
        | figures[name]
        | {
            f"threshold.{game.names[design]}": float(game.ratios_needed(design, threshold)[-1])
            for design, threshold in enumerate(solved.thresholds.values())
        }
        | common
        for name, solved in policies.items()
    ]


def _solved(game: Game, policies: dict[str, Outcome]) -> dict[str, Row]:
    scenario, rows = game.scenario, {}
    sizes = dict(zip(scenario.group_names(), (s.count for s in scenario.sponsors), strict=True))
    for name, solved in policies.items():
        row = rows[name] = dict(vars(solved))
        for column, baseline in BASELINES.items():
            gain = Gain.between(solved, policies[baseline], 0.0, true=True)
            row |= {column: gain.value, f"{column}_se": gain.se}
        rows[name] = _with_errors(row) | {
            f"share.{design}": sum(
                sizes[group] * shares.get(design, 0.0) for group, shares in solved.responses.items()
            )
            / scenario.sponsor_count
            for design in game.names
        }
    return rows


def _played(optimiser: Optimiser, policies: dict[str, Outcome]) -> dict[str, Row]:
    from regsim.market.paired import (
        PairedMarkets,  # it loads Mesa, which an exact sweep does without
    )

    markets, rows = PairedMarkets(optimiser, policies), {}
    for name, tally in markets.tallies.items():
        row = markets.figures(name)
        row |= {"true_utility": row["utility"], "true_utility_se": row["utility_se"]}
        shares = {f"share.{design}": share for design, share in tally.design_shares().items()}
        rows[name] = _with_errors(row) | shares
    return rows


def _with_errors(figures: Row) -> Row:
    return {name: figures[name] for name in FIGURES}
