"""The market as a Mesa user expects it: made from a scenario, with a DataCollector and a result."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import mesa
import numpy as np

from regsim.api.runs import record
from regsim.errors import InputError
from regsim.game.game import Game
from regsim.game.policies import Policies
from regsim.market.log import Log, stretch_length
from regsim.market.model import MarketModel
from regsim.market.rounds import Round
from regsim.market.tally import Mean
from regsim.results.folders import Folder
from regsim.results.limits import MOST_DRUGS_KEPT
from regsim.results.result import Result
from regsim.results.sinks import open_sink
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.scenario.policies import Policy

TOTALS = (
    "round", "trials", "approvals", "false_approvals", "patients", "sales", "utility",
    "mean_utility", "mean_utility_se", "firms", "entries", "closures", "capital",
)  # fmt: skip


class Market(MarketModel):
    """A scenario's repeated game, as a `mesa.Model`. Each `step` plays a round.

    `source` is the scenario. `policy` replaces its first regulator's, and `seed` its own. The
    reporters are those of `mesa.DataCollector`. `run_model` stops after the scenario's rounds,
    but `step` can go on.
    """

    keeps_rounds = True

    def __init__(
        self,
        source: ScenarioLike,  # Mesa 3.5 would pass its own object to one called `scenario`
        policy: Policy | None = None,
        seed: int | str | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
    ) -> None:
        given = {"regulators.0.policy": policy, "seed": seed}
        changes = {key: value for key, value in given.items() if value is not None}
        scenario = read_scenario(source, changes)
        super().__init__(Policies(Game(scenario)))
        self._utility = Mean()
        self.totals: dict[str, float] = {}
        """The latest round's row in the DataCollector."""
        names = [
            *TOTALS,
            *(f"share.{design}" for design in scenario.designs),
            *(f"firms.{group}" for group in scenario.group_names()),
        ]
        own = {name: partial(_total, name) for name in names}
        # Mesa would turn an attribute's name into a function that cannot be pickled.
        agent_reporters = {
            name: partial(_attribute, reporter) if isinstance(reporter, str) else reporter
            for name, reporter in (agent_reporters or {}).items()
        }
        self.datacollector = mesa.DataCollector(own | dict(model_reporters or {}), agent_reporters)

    def step(self) -> None:
        if self.drugs >= MOST_DRUGS_KEPT:
            raise InputError(
                f"a Market keeps its rounds in memory, and stops at {MOST_DRUGS_KEPT:,} drugs; "
                "`run` streams a longer log to a folder"
            )
        super().step()
        self.totals = self._totals(self.rounds[-1])
        self.datacollector.collect(self)
        if self.steps == self.game.scenario.rounds:
            self.running = False

    def _totals(self, round: Round) -> dict[str, float]:
        intake, census, drugs = round.intake, round.census, max(len(round.seats), 1)
        utility = self.game.scenario.stakes.payoff.of(
            round.approved, intake.effective, intake.magnitude, round.patients, round.trials
        )
        self._utility.add(utility)
        totals = {
            "round": round.number,
            "trials": int(round.trials.sum()),
            "approvals": int(round.approved.sum()),
            "false_approvals": int((round.approved & ~intake.effective).sum()),
            "patients": int(round.patients.sum()),
            "sales": float(round.sales.sum()),
            "utility": float(utility.sum()) / drugs,
            "mean_utility": self._utility.value,
            "mean_utility_se": self._utility.se,
        }
        for name, by_group in census._asdict().items():
            totals[name] = by_group.sum().item()
        designs = round.options.design[round.choices]
        for index, design in enumerate(self.game.names):
            totals[f"share.{design}"] = int(np.count_nonzero(designs == index)) / drugs
        for group, firms in zip(self.cast.groups, census.firms.tolist(), strict=True):
            totals[f"firms.{group.name}"] = firms
        return totals

    def result(self, out: Folder | None = None, *, force: bool = False) -> Result:
        """The tables of `run`, for the rounds so far. With `out`, also save them there."""
        if not self.rounds:
            raise InputError("no round has been played yet; call `step` first")
        scenario, rounds = self.policies.game.scenario, self.rounds
        length = stretch_length(scenario.sponsor_count)
        stretches = (
            Log(self.cast, rounds[start : start + length])
            for start in range(0, len(rounds), length)
        )
        with open_sink(out, force) as sink:
            record(scenario.but(rounds=len(rounds)), stretches, sink, by_hand=True)
        return sink.result()


def _total(name: str, market: Market) -> float:
    return market.totals[name]


def _attribute(name: str, agent: mesa.Agent) -> Any:
    return getattr(agent, name, None)
