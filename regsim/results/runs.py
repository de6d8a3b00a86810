"""Play a scenario under its own policies."""

from regsim.game.caveats import caveats_under
from regsim.game.game import Game
from regsim.game.optimiser import Optimiser
from regsim.market.log import TABLES, Log, play
from regsim.market.tally import Tally
from regsim.results.folders import Folder
from regsim.results.limits import check_size
from regsim.results.plain import plain
from regsim.results.progress import progress_bar
from regsim.results.result import Manifest, Result
from regsim.results.sinks import open_sink
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.views.wording import amount, asks, count, share_text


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
    optimiser = Optimiser(Game(scenario))
    tally = Tally(optimiser.game)
    with open_sink(out, force) as sink, progress_bar(scenario.rounds, "rounds", progress) as bar:
        for stretch in play(optimiser):
            tally.add(stretch)
            for name in TABLES if log else ():
                sink.append(name, getattr(stretch, name)())
            bar.update(len(stretch.played))
        for name, table in tally.tables().items():
            sink.put(name, table)
        findings = _findings(stretch, tally)
        caveats = caveats_under(tally.game, stretch.played[0].announcements)
        sink.finish(
            Manifest(kind="run", scenario=plain(scenario), findings=findings, caveats=caveats)
        )
    return sink.result()


def _findings(last: Log, tally: Tally) -> list[str]:
    scenario, means = tally.scenario, tally.overall
    utility, false_approvals, power = means["utility"], means["false_approval_rate"], means["power"]
    earns = (
        "the regulator earns" if len(scenario.regulators) == 1 else "the regulators together earn"
    )
    findings = [
        f"Over {count(utility.count, 'drug')} in {count(scenario.rounds, 'round')}, {earns} "
        f"{amount(utility.value, utility.se)} per drug."
    ]
    if false_approvals.count and power.count:
        findings.append(
            f"Of the drugs that work, {share_text(power.value, power.se)} are approved, and of the "
            f"useless ones {share_text(false_approvals.value, false_approvals.se)}."
        )
    for regulator, thresholds in zip(
        scenario.regulators, last.played[-1].announcements, strict=True
    ):
        who = "the regulator" if regulator.name == "regulator" else regulator.name
        policy = dict(zip(scenario.designs, thresholds, strict=True))
        findings.append(f"In the last round {who} {asks(policy)}.")
    return findings
