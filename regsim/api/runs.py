"""Play a scenario under its own policies."""

from collections.abc import Callable, Iterable

from regsim.game.game import Game
from regsim.game.policies import Policies
from regsim.market.log import TABLES, Log, play
from regsim.market.model import MarketModel
from regsim.market.tally import Tally
from regsim.results.folders import Folder
from regsim.results.limits import check_size
from regsim.results.plain import plain
from regsim.results.progress import progress_bar
from regsim.results.result import Manifest, Result
from regsim.results.sinks import Sink, open_sink
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.scenario.scenario import Scenario
from regsim.views.caveats import caveats_under
from regsim.views.findings import market_caveats, run_findings
from regsim.views.wording import sides_text


def run(
    scenario: ScenarioLike,
    out: Folder | None = None,
    *,
    force: bool = False,
    log: bool = True,
    progress: bool = True,
) -> Result:
    """Play all the rounds. With `out`, the log streams to that folder and not to memory.

    `force` replaces an earlier result there. Without `log`, only the summaries are kept.
    """
    scenario = read_scenario(scenario)
    check_size(scenario, in_memory=log and out is None)
    with open_sink(out, force) as sink, progress_bar(scenario.rounds, "rounds", progress) as bar:
        market = MarketModel(Policies(Game(scenario)))
        record(scenario, play(market, scenario.rounds), sink, log=log, tick=bar.update)
    return sink.result()


def record(
    scenario: Scenario, stretches: Iterable[Log], sink: Sink, *, log: bool = True,
    by_hand: bool = False, tick: Callable[[int], object] = lambda rounds: None,
) -> None:  # fmt: skip
    """Write a run's tables and manifest. A market played `by_hand` may have been changed."""
    tally = Tally(scenario)
    for stretch in stretches:
        tally.add(stretch)
        for name in TABLES if log else ():
            sink.append(name, getattr(stretch, name)())
        tick(len(stretch.played))
    for name, table in tally.tables().items():
        sink.put(name, table)
    findings = run_findings(tally, stretch.played[-1])
    caveats = [
        sides_text(scenario.endpoint.better),
        *caveats_under(stretch.game, list(stretch.played[0].announcements.values())),
        *market_caveats(scenario, by_hand),
    ]
    sink.finish(Manifest(kind="run", scenario=plain(scenario), findings=findings, caveats=caveats))
