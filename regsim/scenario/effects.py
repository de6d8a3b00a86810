"""The first table of the game: the effects that a drug may have, and what each is worth."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regsim.errors import InputError, naming
from regsim.scenario.drugs import Component, Drugs, Truth, Weighted, worthwhile_effect
from regsim.scenario.stakes import Stakes
from regsim.trials.arrays import Bools, Floats
from regsim.trials.beliefs import Hypotheses
from regsim.trials.endpoints import Endpoint
from regsim.trials.priors import Prior
from regsim.trials.sponsor_type import Effect
from regsim.trials.spreads import Spread, WeightedEffects, mixture_nodes
from regsim.trials.statistics.contrast import Contrast


class Source(NamedTuple):
    """An effect or a spread of effects, with its chance."""

    effect: float | Spread
    chance: float
    works: bool | None = None
    """None if that depends on the effect."""


class Continuum(NamedTuple):
    """Rows that are quadrature nodes: from `first` on, a panel between each pair of `edges`."""

    first: int
    edges: Floats


class NewDrugs(NamedTuple):
    """Drugs as they were drawn."""

    effect: Floats
    works: Bools
    magnitude: Floats


class Effects:
    """A row for each effect: those that the players assume, and then any of `[truth]`.

    The first row is the null, even if no drug has that effect. A row is a number or, where the
    alternative is a prior, one side of that prior. The spreads of a mixture become quadrature
    nodes, close enough together for trials of up to `patients`.
    """

    def __init__(
        self, endpoint: Endpoint, stakes: Stakes, drugs: Drugs | None, truth: Truth | None,
        patients: int, near: float | None = None,
    ) -> None:  # fmt: skip
        self._endpoint, self._patients = endpoint, patients
        self._observed = [] if near is None else [near]
        self.worthwhile = worthwhile_effect(drugs.worthwhile if drugs else None, endpoint.null)
        self.continua: list[Continuum] = []
        self._rows: list[Source] = []

        with naming("drugs.effects"):
            assumed = self._mixture(drugs.effects) if drugs else self._two_hypotheses(stakes)
        assumed_chances = self._add([Source(endpoint.null, 0.0), *assumed] if drugs else assumed)
        self._real_sources = self._as_they_are(assumed, truth or Truth())
        real_chances = self._add(self._real_sources) if truth else assumed_chances

        rows = len(self._rows)
        effects = [row.effect for row in self._rows]
        self.values: Sequence[Effect] | Floats = np.array(effects) if self._all_nodes else effects
        self.works: Bools = np.array([row.works for row in self._rows])
        self.chance = np.pad(assumed_chances, (0, rows - len(assumed_chances)))
        """As the players assume."""
        self.real_chance = np.pad(real_chances, (0, rows - len(real_chances)))
        self.share_working = float(self.chance[self.works].sum())

        self._average_distance = None
        if drugs:
            self._check_both_sides()
        if drugs and drugs.utility == "proportional":
            self._average_distance = self.given(works=True) @ self._distance(np.array(effects))
        self.magnitude = self._magnitudes(effects)
        self.gain = stakes.payoff.gain(self.works, self.magnitude)
        """The regulator's, from approving."""

        at_stake = self.chance * self.gain
        self.loss_over_gain = float(-at_stake[~self.works].sum() / at_stake[self.works].sum())
        """Of approving every drug. It is P·W, unless the alternative includes harmful drugs."""

        if drugs:
            self.pw, self.hypotheses = self._break_even(), self._contrasts()
        else:
            assert stakes.prior_effective is not None
            self.pw, self.hypotheses = stakes.pw, Hypotheses(stakes.prior_effective)

    # The rows

    def _two_hypotheses(self, stakes: Stakes) -> list[Source]:
        endpoint, chance = self._endpoint, stakes.prior_effective
        assert chance is not None
        assert endpoint.alternative is not None
        useless = Source(endpoint.null, 1 - chance, works=False)
        if not isinstance(endpoint.alternative, Prior):
            return [useless, Source(endpoint.alternative, chance, works=True)]
        spread = endpoint.statistic().spread(endpoint.alternative)
        if spread.side or endpoint.better == "either":
            return [useless, Source(spread, chance, works=True)]
        helps, harms = (spread._replace(side=sign * endpoint.direction) for sign in (1, -1))
        return [
            useless,
            Source(helps, max(chance * math.exp(helps.log_share), 1e-30), works=True),
            Source(harms, chance * math.exp(harms.log_share), works=False),
        ]

    def _mixture(self, components: Sequence[Component]) -> list[Source]:
        endpoint, total = self._endpoint, sum(each.weight for each in components)
        priors = (endpoint.effect_prior,) if endpoint.effect_prior else ()
        sources = []
        for component in components:
            effect: Any = endpoint.possible(component.effect, priors)
            if isinstance(effect, Prior):
                endpoint.require_one_parameter("a spread of effects")
                effect = endpoint.statistic().spread(effect)
            sources.append(Source(effect, component.weight / total))
        return sources

    def _as_they_are(self, assumed: list[Source], truth: Truth) -> list[Source]:
        if truth.effects:
            with naming("truth.effects"):
                return self._mixture(truth.effects)
        if not truth.is_by_side:
            return assumed
        share = truth.share
        if share is None:
            share = sum(source.chance for source in assumed if source.works)

        def side(works: bool, listed: tuple[Weighted, ...] | None, chance: float) -> list[Source]:
            sources = [source for source in assumed if source.works == works]
            if listed:
                sources = [Source(each.value, each.weight, works) for each in listed]
            total = sum(source.chance for source in sources)
            return [each._replace(chance=chance * each.chance / total) for each in sources]

        return side(False, truth.ineffective, 1 - share) + side(True, truth.effective, share)

    def _add(self, sources: list[Source]) -> Floats:
        """Give the sources rows, and return each row's chance under them."""
        known = {(row.effect, row.works): index for index, row in enumerate(self._rows)}
        chances = [0.0] * len(self._rows)
        mixed = []
        for source in sources:
            if source.works is None and isinstance(source.effect, Spread):
                mixed.append(source)
                continue
            if source.works is None:
                source = source._replace(works=bool(self._works(source.effect)))
            index = known.setdefault((source.effect, source.works), len(self._rows))
            if index == len(self._rows):
                self._rows.append(source)
                chances.append(0.0)
            chances[index] += source.chance
        if mixed:
            chances += self._add_nodes(mixed)
        return np.array(chances)

    def _add_nodes(self, sources: list[Source]) -> list[float]:
        spreads = [source.effect for source in sources if isinstance(source.effect, Spread)]
        extremes = np.array([spread.extremes() for spread in spreads])
        breaks = self._endpoint.statistic().breaks(
            self._patients,
            anchors=[self.worthwhile, self._endpoint.null, *self._observed],
            extremes=np.array([extremes.min(), extremes.max()]),
        )
        edges, nodes, chances = mixture_nodes(spreads, [s.chance for s in sources], breaks)
        low, high = self._endpoint.limits
        nodes = nodes.ravel().clip(np.nextafter(low, high), np.nextafter(high, low))
        self.continua.append(Continuum(len(self._rows), edges))
        for node, works in zip(nodes.tolist(), self._works(nodes).tolist(), strict=True):
            self._rows.append(Source(node, 0.0, works))
        return chances.ravel().tolist()

    @property
    def _all_nodes(self) -> bool:
        return bool(self.continua) and all(isinstance(row.effect, float) for row in self._rows)

    # What each effect is worth

    def _works(self, effect: Any) -> Any:
        if self._endpoint.better == "either":
            return np.not_equal(effect, self.worthwhile)
        return np.greater(self._endpoint.distance(effect, self.worthwhile), 0)

    def _distance(self, effects: Floats) -> Floats:
        return abs(self._endpoint.distance(effects, self.worthwhile))

    def _magnitudes(self, effects: Any) -> Floats:
        """What scales the gain from each effect, so that the average working drug gains 1."""
        if self._average_distance is None:
            return np.ones(len(effects))
        return self._distance(np.asarray(effects)) / self._average_distance

    def _check_both_sides(self) -> None:
        if not 1e-9 <= self.share_working <= 1 - 1e-9:
            some = "no drug is" if self.share_working < 0.5 else "every drug is"
            raise InputError(
                f"drugs: {some} {self._endpoint.better} than worthwhile ({self.worthwhile:g}), so "
                "a trial has nothing to decide"
            )

    def _break_even(self) -> float:
        if self.loss_over_gain <= 0:
            raise InputError(
                f"drugs: none is worse than worthwhile ({self.worthwhile:g}), so with proportional "
                'utility no approval is a loss; move worthwhile, or use utility = "fixed"'
            )
        return float(f"{self.loss_over_gain:.14g}")

    def _contrasts(self) -> Hypotheses:
        plain = Contrast(np.array(self.values), self.works, self.chance)
        if self._average_distance is None:
            return Hypotheses(self.share_working, plain)
        weighted = plain._replace(weights=self.chance * self.magnitude)
        return Hypotheses(self.share_working, weighted, plain)

    def given(self, works: bool, real: bool = False) -> Floats:
        """Each row's chance among the drugs that work, or among the others."""
        chance = np.where(self.works == works, self.real_chance if real else self.chance, 0.0)
        return chance / max(chance.sum(), 1e-300)

    def at_stake(self, works: bool) -> Floats:
        """The same, weighted by the regulator's gain or loss: the paper's two hypotheses."""
        weights = self.given(works) * abs(self.gain)
        return weights / weights.sum()

    def typical(self, works: bool) -> Effect:
        """What a protocol's chances are stated under: the null and the alternative, or mixtures."""
        if self.hypotheses.weighted is None:
            return self._rows[1 if works else 0].effect
        return WeightedEffects(np.array(self.values), self.given(works))

    # Drawing drugs

    def draw(self, side_draws: Floats, effect_draws: Floats) -> NewDrugs:
        """Real drugs, from two uniform draws each."""
        sources = self._real_sources
        if sources[0].works is None:
            effect = _drawn(sources, effect_draws)
            works = self._works(effect)
        else:
            working = [source for source in sources if source.works]
            others = [source for source in sources if not source.works]
            works = side_draws < sum(source.chance for source in working)
            effect = np.where(works, _drawn(working, effect_draws), _drawn(others, effect_draws))
        return NewDrugs(effect, works, self._magnitudes(effect))


def _drawn(sources: list[Source], draws: Floats) -> Floats:
    """A draw picks a source, and its place within that source's stretch picks the effect."""
    if len(sources) == 1:
        only = sources[0].effect
        return only.effects(draws) if isinstance(only, Spread) else np.full(len(draws), only)
    ends = np.cumsum([0.0, *(max(source.chance, 1e-300) for source in sources)])
    ends /= ends[-1]
    picked, effects = ends[1:-1].searchsorted(draws), np.empty(len(draws))
    for index, source in enumerate(sources):
        within = (draws[picked == index] - ends[index]) / (ends[index + 1] - ends[index])
        effects[picked == index] = _drawn([source], within.clip(1e-16, 1 - 1e-16))
    return effects
