"""Several policies on the same drugs and patients."""

from collections.abc import Callable

from regsim.game.outcome import BASELINES, Outcome
from regsim.game.policies import Policies
from regsim.market.log import Log, play
from regsim.market.tally import Mean, Tally


class PairedMarkets:
    """One market for each policy, played in step, so that their differences are paired by drug.

    `keep` gets each stretch of rounds, by policy.
    """

    def __init__(
        self,
        policies: Policies,
        outcomes: dict[str, Outcome],
        keep: Callable[[dict[str, Log]], None] = lambda logs: None,
    ) -> None:
        self.tallies = {name: Tally(policies.game) for name in outcomes}
        self.gains = {(name, other): Mean() for name in outcomes for other in BASELINES.values()}
        announced = {name: each.announced for name, each in outcomes.items()}
        # Policies that announce the same would play the same, so they share a market.
        markets = {policy: play(policies, policy) for policy in announced.values()}
        for stretch in zip(*markets.values(), strict=True):
            played = dict(zip(markets, stretch, strict=True))
            logs = {name: played[policy] for name, policy in announced.items()}
            for name, log in logs.items():
                self.tallies[name].add(log)
            for (one, other), gain in self.gains.items():
                gain.add(logs[one].utility - logs[other].utility)
            keep(logs)

    def summary(self, policy: str) -> dict[str, float]:
        summary = self.tallies[policy].summary()
        for name, baseline in BASELINES.items():
            gain = self.gains[policy, baseline]
            summary |= {name: gain.value, f"{name}_se": gain.se}
        return summary
