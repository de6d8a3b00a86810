"""The second table of the game: a row for each group of sponsors, revenue and private signal."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regsim.errors import InputError
from regsim.game.signals import Signal, signal_of
from regsim.game.weights import APPROVAL, PATIENTS, TRIALS, Weights
from regsim.scenario.effects import Effects
from regsim.scenario.scenario import Scenario
from regsim.scenario.sponsors import Sponsor
from regsim.scenario.stakes import Payoff
from regsim.trials.arrays import Floats, Ints
from regsim.trials.panels import PANEL_SIZE
from regsim.trials.sponsor_type import SponsorType

MOST_CELLS = 12_000_000  # sponsor types × effects


class Cohort(NamedTuple):
    """The drugs of one group that have one revenue. Their types are the rows of `signal`."""

    group: int
    sponsor: Sponsor
    revenue: float
    share: float
    """Of all drugs."""
    signal: Signal
    rows: slice


class SponsorTypes:
    def __init__(self, scenario: Scenario, effects: Effects) -> None:
        self._stakes, self._effects = scenario.stakes, effects
        self.cohorts = _cohorts(scenario, effects)
        self.count = self.cohorts[-1].rows.stop
        sizes = [len(cohort.signal.belief) for cohort in self.cohorts]
        self.cohort: Ints = np.repeat(np.arange(len(sizes)), sizes)
        self.group: Ints = np.array([cohort.group for cohort in self.cohorts])[self.cohort]
        self.likelihood: Floats = np.concatenate(
            [cohort.share * cohort.signal.likelihood for cohort in self.cohorts]
        )
        """By [type][effect], the chance that a drug with that effect has a sponsor of that type."""
        self.chance: Floats = self.likelihood @ effects.chance
        self.belief: Floats = np.concatenate([cohort.signal.belief for cohort in self.cohorts])
        """By [type][effect]."""
        self.panels: Ints = np.array(
            [
                cohort.rows.start + first + PANEL_SIZE * panel
                for cohort in self.cohorts
                for first, edges in cohort.signal.continua
                for panel in range(len(edges) - 1)
            ],
            np.int64,
        )
        """The first row of each panel of nodes on a continuous signal."""
        self.is_node = np.zeros(self.count, np.bool_)
        self.is_node[self.panels[:, None] + np.arange(PANEL_SIZE)] = True

    def weights(self, payoff_of: Callable[[Cohort], Payoff], chances: Floats) -> Weights:
        effects = self._effects
        worth = np.empty((len(self.cohorts), 3, len(effects.chance)))
        for rows, payoff in zip(worth, map(payoff_of, self.cohorts), strict=True):
            rows[APPROVAL] = payoff.gain(effects.works, effects.magnitude)
            rows[PATIENTS], rows[TRIALS] = payoff.patient, payoff.trial
        return Weights(worth, self.cohort, chances)

    def net_payoff(self, cohort: Cohort) -> Payoff:
        return cohort.sponsor.net_payoff(self._stakes, cohort.revenue)

    def describe(self, cohort: Cohort, belief: Floats) -> SponsorType:
        """A sponsor of this cohort and belief, as a design sees it."""
        effects, payoff = self._effects, self.net_payoff(cohort)
        gains = payoff.gain(effects.works, effects.magnitude)
        values = (
            effects.values.tolist() if isinstance(effects.values, np.ndarray) else effects.values
        )
        return SponsorType(
            tuple(values), tuple(belief.tolist()), tuple(gains.tolist()), payoff.patient,
            cohort.sponsor.lean,
        )  # fmt: skip


def _cohorts(scenario: Scenario, effects: Effects) -> list[Cohort]:
    pilots = {sponsor.pilot for sponsor in scenario.sponsors}
    signals = {pilot: signal_of(scenario, effects, pilot) for pilot in pilots}
    cohorts, first = [], 0
    for group, sponsor in enumerate(scenario.sponsors):
        signal, group_share = signals[sponsor.pilot], sponsor.count / scenario.sponsor_count
        for revenue, chance in sponsor.revenues:
            rows = slice(first, first + len(signal.belief))
            cohorts.append(Cohort(group, sponsor, revenue, group_share * chance, signal, rows))
            first = rows.stop
    if first * len(effects.chance) > MOST_CELLS:
        raise InputError(
            f"sponsors: their groups, revenues and pilot results make {first:,} types, and with "
            f"these effects at most {MOST_CELLS // len(effects.chance):,} fit"
        )
    return cohorts
