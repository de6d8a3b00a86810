"""One tab's market, and its history. Nothing here knows about the browser."""

import math
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from regsim.errors import InputError
from regsim.game.deterrence import PenaltyCurve, deterrence, penalised, penalty_curve, tempted
from regsim.game.game import Game
from regsim.game.objective import SEARCH_SAMPLE
from regsim.game.outcome import Outcome, outcome
from regsim.game.policies import Policies
from regsim.game.response import NO_TRIAL
from regsim.game.verdict import verdict
from regsim.market.log import Log, play
from regsim.market.model import MarketModel
from regsim.market.rounds import Round
from regsim.market.tally import Mean, Share, Tally
from regsim.palette import design_colours
from regsim.scenario.files import read_scenario
from regsim.scenario.policies import CONSTANT_POLICIES, Policy, Thresholds, replaced
from regsim.scenario.regulators import Committed
from regsim.scenario.scenario import Scenario
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.thresholds import ThresholdLike
from regsim.web.record import Record

MOST_SPONSORS = 100_000
MOST_DRUGS = 2_000_000  # the log must fit in a download
EFFECT_BINS = 30


def check_fits(scenario: Scenario) -> None:
    if (sponsors := scenario.sponsor_count) > MOST_SPONSORS:
        raise InputError(f"sponsors: the page takes at most {MOST_SPONSORS:,}, not {sponsors:,}")


class Moment(NamedTuple):
    """The first regulator's numbers after a round. Running ones count from its last change."""

    round: int
    utility: float
    utility_se: float
    solved: float
    naive: float
    """As played by the second market, if there is one."""
    naive_se: float
    false_approval_rate: float
    false_approval_rate_se: float
    shares: list[float]
    """Of this round's drugs, by design and then for no trial."""
    firms: Ints
    """By group, as is their total `capital`."""
    capital: Floats


class Penalty(NamedTuple):
    """What would follow from each ratio for one design, while the others keep their thresholds."""

    curve: PenaltyCurve
    deterrence: float | None
    """Even if that is beyond the curve's end."""
    within_limit: Bools
    """At each of the curve's ratios, whether the design keeps to `max_alpha`."""


class Earnings:
    """The first regulator's. Beside others, they are per drug that is brought to it."""

    def __init__(self) -> None:
        self.utility, self.false_approvals = Mean(), Share()

    def add(self, log: Log) -> None:
        counted = np.full(len(log.utility), True)
        if len(log.scenario.regulators) > 1:
            counted = log.options.regulator[log.choices] == 0
        self.utility.add(log.utility[counted])
        self.false_approvals.add(log.approved[counted & ~log.effective])


class Fates:
    """What became of drugs, by their effect and by who had them."""

    def __init__(self, game: Game) -> None:
        evenly = (np.arange(400) + 0.5) / 400
        effects = game.effects.draw(evenly, evenly).effect
        self.edges: Floats = np.histogram_bin_edges(np.sort(effects)[2:-2], EFFECT_BINS)
        self.drugs = 0
        self.by_effect = np.zeros((3, EFFECT_BINS))
        """Drugs that were approved, refused and not tried, between each pair of edges."""
        self.entries: Counter[tuple[int, float, int, int]] = Counter()
        """Drugs, by group, revenue, design and size."""

    def add(self, log: Log) -> None:
        (intake,) = (round.intake for round in log.played)
        untried = log.choices == NO_TRIAL
        fates = log.approved, ~log.approved & ~untried, untried
        self.by_effect += [np.histogram(intake.effect[fate], self.edges)[0] for fate in fates]
        self.drugs += len(intake.effect)
        options = log.options
        columns = log.groups, intake.revenue, options.design[log.choices], options.size[log.choices]
        self.entries.update(zip(*(column.tolist() for column in columns), strict=True))


class Session:
    """A change that raises leaves the session as it was. `tick` is called during long searches."""

    def __init__(self, scenario: Scenario, tick: Callable[[], object] = lambda: None) -> None:
        check_fits(scenario)
        self.scenario, self.game = scenario, Game(scenario)
        self.policies = policies = Policies(self.game, tick)
        compared = {
            name: outcome(self.game, policies.thresholds(name)) for name in CONSTANT_POLICIES
        }
        self.naive, self.set_aside = compared["naive"], scenario.beyond_one_shot()
        self.verdict = verdict(self.game, compared, policies.precision.tolerance)
        self.focus = penalised(self.game)
        """The design whose threshold is LR_t."""
        # The others' policies are found now too, so that no search begins within a round.
        self.policy, *_ = (policies.thresholds(each.policy) for each in scenario.regulators)
        """What the first regulator last adopted."""
        self.is_open = bool(scenario.drugs) or len(self.game.design_of) > len(self.game.names)
        """Whether drugs have a spread of effects, or sponsors a choice of sizes."""
        self.colours = design_colours(self.game.names)
        self._penalty = lru_cache(maxsize=1)(self._find_penalty)
        self._if_naive = self._with_a_naive_regulator() if self.set_aside else None
        self.reset()

    def _with_a_naive_regulator(self) -> Policies:
        """Where the solution cannot say what the naive policy earns, a second market plays it."""
        first, *others = self.scenario.regulators
        if type(first) is Committed:
            return self.policies
        naive = Committed(name=first.name, evidence=first.evidence)
        return Policies(Game(self.scenario.but(regulators=[naive, *others])))

    def reset(self) -> None:
        """Start again from round 0, under the policy as it now stands."""
        self.market = MarketModel(self.policies, self.policy)
        self._naive_market = (
            MarketModel(self._if_naive, self.game.naive()) if self._if_naive else None
        )
        self.last: Round | None = None
        self.history: list[Moment] = []
        self._adopted = {0: self.policy}
        self._start_counting(outcome(self.game, self.policy))

    def announce(self, policy: Policy) -> None:
        """Change the first regulator's policy from the next round on."""
        scenario = read_scenario(self.scenario, {"regulators.0.policy": policy})
        thresholds = self.policies.thresholds(scenario.regulators[0].policy)
        expected = outcome(self.game, thresholds)
        self.scenario, self.policy = scenario, thresholds
        self.market.regulators[0].adopt(thresholds)
        self._adopted = self._adopted | {self.market.steps: thresholds}
        self._start_counting(expected)

    def _start_counting(self, expected: Outcome) -> None:
        self.expected, self.counted_from = expected, self.market.steps + 1
        self.earned, self._naive_earned = Earnings(), Earnings()
        self.tally, self.fates = Tally(self.scenario), Fates(self.game)

    def step(self) -> None:
        if (self.market.steps + 1) * self.scenario.sponsor_count > MOST_DRUGS:
            raise InputError(f"The page stops at {MOST_DRUGS:,} drugs. Reset, or use `regsim run`.")
        (log,) = play(self.market, 1)
        (self.last,) = log.played
        self.tally.add(log)
        self.earned.add(log)
        if self.is_open:
            self.fates.add(log)
        if self._naive_market:
            self._naive_earned.add(*play(self._naive_market, 1))
        utility, false_approvals = self.earned.utility, self.earned.false_approvals
        self.history.append(
            Moment(
                self.last.number,
                utility.value,
                utility.se,
                self.expected.true_utility,
                self._naive_earned.utility.value,
                self._naive_earned.utility.se,
                false_approvals.value,
                false_approvals.se,
                self._shares(log),
                self.last.census.firms,
                self.last.census.capital,
            )
        )

    def _shares(self, log: Log) -> list[float]:
        options = log.options
        designs, elsewhere = options.design[log.choices], options.regulator[log.choices] > 0
        return [
            float(((designs == design) & ~elsewhere).mean())
            for design in (*range(len(self.game.names)), NO_TRIAL)
        ]

    @property
    def announced(self) -> Thresholds:
        """A regulator that learns moves on from the policy that it adopted."""
        return self.market.regulators[0].announced

    def alpha(self, design: int, threshold: ThresholdLike) -> float:
        events = self.game.actions[design].events(threshold, None, SEARCH_SAMPLE)
        return float(self.game.alpha(events))

    @property
    def penalty(self) -> Penalty:
        return self._penalty(replaced(self.policy, self.focus, math.inf))

    def _find_penalty(self, others: Thresholds) -> Penalty:
        game, design = self.game, self.focus
        curve = penalty_curve(game, others, design)
        ratios = curve.ratio.tolist()
        within = np.array([game.keeps_limit(design, ratio, SEARCH_SAMPLE) for ratio in ratios])
        point = curve.deterrence or deterrence(game, others, design, tempted(game, design))
        return Penalty(curve, point, within)

    def record(self) -> Record:
        return Record(self.scenario, self.market.steps, self._adopted)
