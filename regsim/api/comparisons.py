"""Play every policy on the same drugs and patients, beside what the solution predicts."""

import math

import numpy as np
import pandas as pd

from regsim.api.solving import solved
from regsim.game.game import Game
from regsim.game.outcome import RATES
from regsim.game.solution import Solution, schedule_rows
from regsim.market.log import TABLES, Log, named
from regsim.market.paired import PairedMarkets
from regsim.market.tally import Tally
from regsim.results.folders import Folder
from regsim.results.limits import check_size
from regsim.results.plain import plain
from regsim.results.progress import progress_bar
from regsim.results.result import Manifest, Result
from regsim.results.sinks import Sink, open_sink
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.scenario.scenario import Scenario
from regsim.views.findings import comparison_findings, market_caveats
from regsim.views.policies import threshold_rows
from regsim.views.wording import sides_text


def compare(
    scenario: ScenarioLike, out: Folder | None = None, *, force: bool = False, progress: bool = True
) -> pd.DataFrame:
    """For each policy of the first regulator: exact and simulated utility, and the gain over naive.

    With `out`, also save every policy's log there. `force` replaces an earlier result.
    """
    return comparison(scenario, out, force, progress)[0].comparison


def comparison(
    scenario: ScenarioLike, out: Folder | None, force: bool, progress: bool
) -> tuple[Result, Solution]:
    scenario = read_scenario(scenario)
    check_size(scenario)
    game = Game(scenario)
    with open_sink(out, force) as sink:
        solution, policies = solved(game, sensitivity=False, progress=progress)
        names = list(solution.policies)
        with progress_bar(scenario.rounds * len(names), "rounds", progress) as bar:

            def keep(policy: str, log: Log) -> None:
                if out is not None:
                    _save(log, names, policy, sink)
                bar.update(len(log.played))

            markets = PairedMarkets(policies, solution.policies, keep)
        sink.put("comparison", _table(scenario, solution, markets))
        sink.put("thresholds", _thresholds(scenario, solution, markets))
        if solution.schedules:
            sink.put("schedules", pd.DataFrame(schedule_rows(solution)))
        tables = {policy: tally.tables() for policy, tally in markets.tallies.items()}
        for name in ("choices", "readers", "calibration"):
            by_policy = pd.concat({p: each[name] for p, each in tables.items()}, names=["policy"])
            sink.put(name, by_policy.reset_index(level=0).reset_index(drop=True))
        manifest = Manifest(
            kind="comparison",
            scenario=plain(scenario),
            findings=comparison_findings(solution, markets),
            caveats=[sides_text(solution.better), *solution.caveats, *market_caveats(scenario)],
        )
        sink.finish(manifest)
    return sink.result(), solution


def _save(log: Log, policies: list[str], policy: str, sink: Sink) -> None:
    for name in TABLES:
        table = getattr(log, name)()
        codes = np.full(len(table), policies.index(policy))
        sink.append(name, table.add_column(0, "policy", named(codes, policies)))


def _table(scenario: Scenario, solution: Solution, markets: PairedMarkets) -> pd.DataFrame:
    rows = {}
    for name, outcome in solution.policies.items():
        played = markets.summary(name)
        # The solved rates are for the drugs that the players assume.
        rates = played if solution.set_aside or scenario.truth else vars(outcome)
        rows[name] = {
            "exact": math.nan if solution.set_aside else outcome.true_utility,
            "exact_se": math.nan if solution.set_aside else outcome.true_utility_se,
            "simulated": played["utility"],
            "se": played["utility_se"],
            "gain": played["gain"],
            "gain_se": played["gain_se"],
        } | {rate + suffix: rates[rate + suffix] for rate in RATES for suffix in ("", "_se")}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("policy")


def _thresholds(scenario: Scenario, solution: Solution, markets: PairedMarkets) -> pd.DataFrame:
    rows = []
    for name, outcome in solution.policies.items():
        played = _responses(scenario, markets.tallies[name]) if solution.set_aside else None
        rows += threshold_rows(name, outcome, played)
    return pd.DataFrame(rows)


def _responses(scenario: Scenario, tally: Tally) -> dict[str, dict[str, float]]:
    """The designs that sponsors really brought to the first regulator."""
    responses: dict[str, dict[str, float]] = {}
    for row in tally.choices().to_dict("records"):
        here = row["regulator"] == scenario.regulators[0].name or pd.isna(row["regulator"])
        shares = responses.setdefault(row["group"], {})
        place = row["design"] if here else "another regulator"
        shares[place] = shares.get(place, 0) + row["share"]
    return responses
