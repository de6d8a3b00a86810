"""Play every policy on the same drugs and patients, beside what the solution predicts."""

import math

import pandas as pd
import pyarrow as pa

from regsim.game.game import Game
from regsim.game.optimiser import Optimiser
from regsim.game.outcome import RATES
from regsim.game.solution import Solution, solution
from regsim.game.verdict import Gain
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
from regsim.views.policies import threshold_rows
from regsim.views.wording import listed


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
    optimiser = Optimiser(Game(scenario))
    with open_sink(out, force) as sink:
        solved = solution(optimiser)
        with progress_bar(scenario.rounds, "rounds", progress) as bar:

            def keep(logs: dict[str, Log]) -> None:
                if out is not None:
                    _save(logs, sink)
                bar.update(len(logs["naive"].played))

            markets = PairedMarkets(optimiser, solved.policies, keep)
        sink.put("comparison", _table(scenario, solved, markets))
        sink.put("thresholds", _thresholds(scenario, solved, markets))
        tables = {policy: tally.tables() for policy, tally in markets.tallies.items()}
        for name in ("choices", "readers", "calibration"):
            by_policy = pd.concat({p: each[name] for p, each in tables.items()}, names=["policy"])
            sink.put(name, by_policy.reset_index(level=0).reset_index(drop=True))
        findings, caveats = _findings(solved, markets), solved.caveats
        sink.finish(
            Manifest(
                kind="comparison", scenario=plain(scenario), findings=findings, caveats=caveats
            )
        )
    return sink.result(), solved


def _save(logs: dict[str, Log], sink: Sink) -> None:
    for name in TABLES:
        for index, log in enumerate(logs.values()):
            table: pa.Table = getattr(log, name)()
            policy = named(pa.repeat(index, len(table)).to_numpy(), list(logs))
            sink.append(name, table.add_column(0, "policy", policy))


def _table(scenario: Scenario, solved: Solution, markets: PairedMarkets) -> pd.DataFrame:
    rows = {}
    for name, outcome in solved.policies.items():
        played = markets.figures(name)
        # The solved rates are for the drugs that the players assume.
        rates = played if solved.set_aside or scenario.truth else vars(outcome)
        rows[name] = {
            "exact": math.nan if solved.set_aside else outcome.true_utility,
            "exact_se": math.nan if solved.set_aside else outcome.true_utility_se,
            "simulated": played["utility"],
            "se": played["utility_se"],
            "gain": played["gain"],
            "gain_se": played["gain_se"],
        } | {rate + suffix: rates[rate + suffix] for rate in RATES for suffix in ("", "_se")}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("policy")


def _thresholds(scenario: Scenario, solved: Solution, markets: PairedMarkets) -> pd.DataFrame:
    rows = []
    for name, outcome in solved.policies.items():
        played = _responses(scenario, markets.tallies[name]) if solved.set_aside else None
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


def _findings(solved: Solution, markets: PairedMarkets) -> list[str]:
    if not solved.set_aside:
        return solved.verdict.sentences
    return [
        _as_played(markets, "ban", "naive", "the ban"),
        _as_played(markets, "optimal", "uniform", "treating designs differently"),
        f"There is no exact utility to compare, because the solution sets aside "
        f"{listed(solved.set_aside)}. `solve` gives the verdict for that simpler game.",
    ]


def _as_played(markets: PairedMarkets, one: str, other: str, subject: str) -> str:
    mean = markets.gains[one, other]
    gain = Gain.of(mean.value, mean.se if mean.count > 1 else math.inf, 0.0)
    if gain.answer == "no difference":
        return f"As played, {subject} makes no difference that the simulation can detect."
    verb, side = ("pays", "more") if gain.answer == "pays" else ("does not pay", "less")
    return f"As played, {subject} {verb}: {one} earns {gain} {side} per drug than {other}."
