"""Play a scenario under its own policies."""

from regsim.game.game import Game
from regsim.game.policies import Policies
from regsim.market.log import TABLES, play
from regsim.market.tally import Tally
from regsim.results.folders import Folder
from regsim.results.limits import check_size
from regsim.results.plain import plain
from regsim.results.progress import progress_bar
from regsim.results.result import Manifest, Result
from regsim.results.sinks import open_sink
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.views.caveats import caveats_under
from regsim.views.findings import run_findings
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
    policies = Policies(Game(scenario))
    tally = Tally(policies.game)
    with open_sink(out, force) as sink, progress_bar(scenario.rounds, "rounds", progress) as bar:
        for stretch in play(policies):
            tally.add(stretch)
            for name in TABLES if log else ():
                sink.append(name, getattr(stretch, name)())
            bar.update(len(stretch.played))
        for name, table in tally.tables().items():
            sink.put(name, table)
        findings = run_findings(tally, stretch.played[-1].announcements)
        caveats = [
            sides_text(scenario.endpoint.better),
            *caveats_under(tally.game, stretch.played[0].announcements),
        ]
        sink.finish(
            Manifest(kind="run", scenario=plain(scenario), findings=findings, caveats=caveats)
        )
    return sink.result()
