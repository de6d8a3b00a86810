"""One point of a sweep: its rows in the table."""

from typing import Any

from regsim.errors import InputError, interruptible
from regsim.game.game import Game
from regsim.game.outcome import BASELINES, RATES, Outcome
from regsim.game.paper import paper, the_two_designs
from regsim.game.policies import Policies
from regsim.game.solution import outcomes
from regsim.game.verdict import Gain, change
from regsim.scenario.scenario import Scenario

Row = dict[str, Any]
Part = tuple[int, list[Row]]
"""A task's number, and its rows."""
MEASURES = [
    name + suffix
    for name in ("utility", "true_utility", *BASELINES, *RATES)
    for suffix in ("", "_se")
]


def point_rows(scenario: Scenario, exact: bool) -> list[Row]:
    """A row for each policy, or one row with the reason why the point failed."""
    try:
        with interruptible():
            return _rows(Policies(Game(scenario)), exact)
    except Exception as error:  # one point, or a user's own kind, must not end the sweep
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return [{"error": f"{kind}{error}"}]


def _rows(policies: Policies, exact: bool) -> list[Row]:
    game, compared = policies.game, outcomes(policies)
    measured = _solved(compared) if exact else _played(policies, compared)
    common: Row = {"mechanism": change(game, compared["naive"], compared["optimal"]).mechanism}
    if pair := the_two_designs(game):
        quantities = paper(game, *pair)
        common["condition_holds"] = quantities.condition_holds
        common["condition_margin"] = quantities.condition_margin
    if exact:
        set_aside = "; ".join(game.scenario.beyond_one_shot())
        common |= {"proven": policies.proven, "set_aside": set_aside}
    return [
        {"policy": name}
        | measured[name]
        | {
            f"threshold.{actions.name}": float(actions.ratios_needed(threshold)[-1])
            for actions, threshold in zip(game.actions, outcome.announced, strict=True)
        }
        | common
        for name, outcome in compared.items()
    ]


def _solved(compared: dict[str, Outcome]) -> dict[str, Row]:
    rows = {}
    for name, outcome in compared.items():
        row = dict(vars(outcome))
        for column, baseline in BASELINES.items():
            gain = Gain.between(outcome, compared[baseline], 0.0, true=True)
            row |= {column: gain.value, f"{column}_se": gain.se}
        rows[name] = _row(row, {d: sum(sizes.values()) for d, sizes in outcome.sizes.items()})
    return rows


def _played(policies: Policies, compared: dict[str, Outcome]) -> dict[str, Row]:
    from regsim.market.paired import PairedMarkets  # it loads Mesa, which an exact sweep skips

    markets, rows = PairedMarkets(policies, compared), {}
    for name, tally in markets.tallies.items():
        row = markets.summary(name)
        row |= {"true_utility": row["utility"], "true_utility_se": row["utility_se"]}
        rows[name] = _row(row, tally.design_shares())
    return rows


def _row(measured: Row, shares: dict[str, float]) -> Row:
    by_design = {f"share.{design}": share for design, share in shares.items()}
    return {name: measured[name] for name in MEASURES} | by_design
