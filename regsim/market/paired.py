"""Several policies on the same drugs and patients."""

from collections.abc import Callable

from regsim.game.outcome import BASELINES, Outcome
from regsim.game.policies import Policies
from regsim.market.log import Log, play, stretch_length
from regsim.market.model import MarketModel
from regsim.market.tally import Mean, Tally
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Floats

STRETCHES_IN_A_TURN = 20


class PairedMarkets:
    """One market for each policy, played in turns, so that their differences are paired by drug.

    `keep` gets each stretch of rounds, with the name of its policy.
    """

    def __init__(
        self,
        policies: Policies,
        outcomes: dict[str, Outcome],
        keep: Callable[[str, Log], None] = lambda name, log: None,
    ) -> None:
        tallies = {each.announced: Tally(policies.game.scenario) for each in outcomes.values()}
        self.tallies = {name: tallies[each.announced] for name, each in outcomes.items()}
        self.gains = {(name, other): Mean() for name in outcomes for other in BASELINES.values()}
        self._keep = keep
        # Policies that announce the same would play the same, so they share a market and a tally.
        sharing: dict[Thresholds, list[str]] = {}
        for name, outcome in outcomes.items():
            sharing.setdefault(outcome.announced, []).append(name)

        scenario = policies.game.scenario
        turn = STRETCHES_IN_A_TURN * stretch_length(scenario.sponsor_count)
        # A run of one turn needs one market at a time, and so one set of agents will do for all.
        one_will_do = scenario.rounds <= turn and not scenario.firms_can_close
        markets: dict[Thresholds, MarketModel] = {}
        for start in range(0, scenario.rounds, turn):
            utilities: dict[str, list[Floats]] = {}
            for policy, names in sharing.items():
                if one_will_do and markets:
                    _, markets[policy] = markets.popitem()
                    markets[policy].restart(policy)
                elif policy not in markets:
                    markets[policy] = MarketModel(policies, policy)
                played = self._play(markets[policy], min(turn, scenario.rounds - start), names)
                utilities |= dict.fromkeys(names, played)
            for (one, other), gain in self.gains.items():
                for ours, theirs in zip(utilities[one], utilities[other], strict=True):
                    gain.add(ours - theirs)

    def _play(self, market: MarketModel, rounds: int, names: list[str]) -> list[Floats]:
        """By stretch, the utility from each drug."""
        utilities = []
        for log in play(market, rounds):
            utilities.append(log.utility)
            self.tallies[names[0]].add(log)
            for name in names:
                self._keep(name, log)
        return utilities

    def summary(self, policy: str) -> dict[str, float]:
        summary = self.tallies[policy].summary()
        for name, baseline in BASELINES.items():
            gain = self.gains[policy, baseline]
            summary |= {name: gain.value, f"{name}_se": gain.se}
        return summary
