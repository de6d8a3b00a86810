"""One tab's market, and its history. Nothing here knows about the browser."""

import io
import math
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from regsim.errors import InputError
from regsim.game.deterrence import PenaltyCurve, penalised, penalty_curve
from regsim.game.game import Game
from regsim.game.outcome import Outcome, outcome
from regsim.game.policies import Policies
from regsim.game.verdict import verdict
from regsim.market.log import Log
from regsim.market.model import MarketModel
from regsim.market.rounds import Round
from regsim.market.tally import Tally
from regsim.scenario.files import as_toml, read_scenario
from regsim.scenario.policies import CONSTANT_POLICIES, Policy, Thresholds, replaced
from regsim.scenario.scenario import Scenario
from regsim.views.verdicts import headline

MOST_SPONSORS = 100_000
MOST_DRUGS = 2_000_000  # the log must fit in a download


def check_fits(scenario: Scenario) -> None:
    if (sponsors := scenario.sponsor_count) > MOST_SPONSORS:
        raise InputError(f"sponsors: the page takes at most {MOST_SPONSORS:,}, not {sponsors:,}")


class Moment(NamedTuple):
    """The page's figures after a round. Running ones count from the last change of policy."""

    round: int
    utility: float
    utility_se: float
    solved: float
    false_approval_rate: float
    false_approval_rate_se: float
    shares: list[float]
    """This round's, by design."""


@dataclass(frozen=True)
class Record:
    """All that it takes to play a session again, draw for draw."""

    scenario: Scenario
    rounds: int
    policies: dict[int, Thresholds]
    """What the first regulator adopted, by the number of rounds played before it."""

    def toml(self) -> str:
        return as_toml(self.scenario.but(rounds=self.rounds or self.scenario.rounds))

    def trials_csv(self) -> bytes:
        played, file = list[Round](), io.BytesIO()
        market = MarketModel(Policies(Game(self.scenario)))
        for before in range(self.rounds):
            if before in self.policies:
                market.regulators[0].adopt(self.policies[before])
            market.step()
            played.append(market.rounds[-1])
            if len(played) == 100 or market.steps == self.rounds:
                options = pyarrow.csv.WriteOptions(include_header=not file.tell())
                pyarrow.csv.write_csv(_inert(Log(market.cast, played).trials()), file, options)
                played.clear()
        return file.getvalue()


def _inert(table: pa.Table) -> pa.Table:
    """A spreadsheet would run a name such as =A1 as a formula, unless a quote comes first."""
    for index, column in enumerate(table.columns):
        if pa.types.is_dictionary(column.type):
            names = column.combine_chunks()
            safe = [
                "'" * (n.lstrip()[:1] in tuple("=+-@")) + n for n in names.dictionary.to_pylist()
            ]
            column = pa.DictionaryArray.from_arrays(names.indices, safe)
            table = table.set_column(index, table.column_names[index], column)
    return table


class Session:
    """A change that raises InputError leaves the session as it was."""

    def __init__(self, scenario: Scenario) -> None:
        self.load(scenario)

    def load(self, scenario: Scenario) -> None:
        """Start again from round 0 with this scenario."""
        check_fits(scenario)
        policies = Policies(Game(scenario))
        compared = {
            name: outcome(policies.game, policies.thresholds(name)) for name in CONSTANT_POLICIES
        }
        self.scenario, self.policies, self.game = scenario, policies, policies.game
        self.naive, self.set_aside = compared["naive"], scenario.beyond_one_shot()
        self.headline = headline(verdict(self.game, compared, policies.precision.tolerance))
        self.focus = penalised(self.game)
        """The design whose threshold is LR_t."""
        self.policy = policies.thresholds(scenario.regulators[0].policy)
        """What the first regulator last adopted."""
        self._curve_at: Thresholds | None = None
        self.reset()

    def reset(self) -> None:
        """Start again from round 0, under the policy as it now stands."""
        self.market = MarketModel(self.policies, self.policy)
        self.last: Round | None = None
        self.history: list[Moment] = []
        self._adopted = {0: self.policy}
        self._start_counting()

    def announce(self, policy: Policy) -> None:
        """Change the first regulator's policy from the next round on."""
        scenario = read_scenario(self.scenario, {"regulators.0.policy": policy})
        self.policy = self.policies.thresholds(scenario.regulators[0].policy)
        self.scenario = scenario
        self.market.regulators[0].adopt(self.policy)
        self._adopted = self._adopted | {self.market.steps: self.policy}
        self._start_counting()

    def _start_counting(self) -> None:
        self.tally, self.counted_from = Tally(self.scenario), self.market.steps + 1
        self.expected: Outcome = outcome(self.game, self.policy)

    def step(self) -> None:
        if (self.market.steps + 1) * self.scenario.sponsor_count > MOST_DRUGS:
            raise InputError(f"The page stops at {MOST_DRUGS:,} drugs. Reset, or use `regsim run`.")
        self.market.step()
        self.last = self.market.rounds[-1]
        self.tally.add(Log(self.market.cast, [self.last]))
        summary, designs = self.tally.summary(), self.last.options.design[self.last.choices]
        self.history.append(
            Moment(
                self.last.number,
                summary["utility"],
                summary["utility_se"],
                self.expected.true_utility,
                summary["false_approval_rate"],
                summary["false_approval_rate_se"],
                [float((designs == design).mean()) for design in range(len(self.game.names))],
            )
        )

    @property
    def announced(self) -> Thresholds:
        """A regulator that learns moves on from the policy that it adopted."""
        return self.market.regulators[0].announced

    def ratio(self, design: int, thresholds: Thresholds) -> float:
        """A threshold as a likelihood ratio, at the design's last look."""
        return float(self.game.actions[design].ratios_needed(thresholds[design])[-1])

    @property
    def curve(self) -> PenaltyCurve:
        others = replaced(self.policy, self.focus, math.inf)
        if others != self._curve_at:
            self._curve_at, self._curve = others, penalty_curve(self.game, others, self.focus)
        return self._curve

    def record(self) -> Record:
        return Record(self.scenario, self.market.steps, self._adopted)
