"""Several policies on the same drugs and patients."""

from collections.abc import Callable

from regsim.game.optimiser import Optimiser
from regsim.game.outcome import BASELINES, Outcome
from regsim.market.log import Log, play
from regsim.market.tally import Mean, Tally


class PairedMarkets:
    """One market for each policy, played in step, so that their differences are paired by drug.

    `keep` gets each stretch of rounds, by policy.
    """

    def __init__(
        self,
        optimiser: Optimiser,
        policies: dict[str, Outcome],
        keep: Callable[[dict[str, Log]], None] = lambda logs: None,
    ) -> None:
        self.tallies = {name: Tally(optimiser.game) for name in policies}
        self.gains = {(name, other): Mean() for name in policies for other in BASELINES.values()}
        announced = {name: tuple(each.thresholds.values()) for name, each in policies.items()}
        # Policies that announce the same would play the same, so they share a market.
        markets = {policy: play(optimiser, policy) for policy in announced.values()}
        for stretch in zip(*markets.values(), strict=True):
            played = dict(zip(markets, stretch, strict=True))
            logs = {name: played[policy] for name, policy in announced.items()}
            for name, log in logs.items():
                self.tallies[name].add(log)
            for (one, other), gain in self.gains.items():
                gain.add(logs[one].utility - logs[other].utility)
            keep(logs)

    def figures(self, policy: str) -> dict[str, float]:
        figures = self.tallies[policy].figures()
        for name, baseline in BASELINES.items():
            gain = self.gains[policy, baseline]
            figures |= {name: gain.value, f"{name}_se": gain.se}
        return figures
