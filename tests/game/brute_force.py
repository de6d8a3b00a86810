"""The one-shot game on a binary endpoint, solved by trying everything. Nothing here calls regsim.

Ratios are fractions, so no tie is left to rounding. A scenario is a dict, as a file would hold it.
"""

import math
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple


def fraction(number):
    return number if number == math.inf else Fraction(str(number))


class Figures(NamedTuple):
    utility: float
    true_utility: float
    alpha: float
    """The largest false-approval chance of any design, in any sponsor's hands."""
    true_alpha: float


class BruteForce:
    def __init__(self, scenario):
        self.designs, self.sponsors = scenario["designs"], scenario["sponsors"]
        endpoint, stakes, truth = (
            scenario["endpoint"],
            scenario["stakes"],
            scenario.get("truth", {}),
        )
        self.rates = fraction(endpoint["null"]), fraction(endpoint["alternative"])
        self.real_rates = [
            fraction(truth.get(side, rate))
            for side, rate in zip(("ineffective", "effective"), self.rates, strict=True)
        ]
        self.prior, self.loss = fraction(stakes["prior_effective"]), fraction(stakes["loss_ratio"])
        self.share = truth.get("share", float(self.prior))
        self.cost, self.cap = stakes.get("patient_cost", 0), stakes.get("max_alpha", 1)
        self.pw = (1 - self.prior) / self.prior * self.loss
        self.ratio, self.plan, self.chances = (
            cache(self.ratio),
            cache(self.plan),
            cache(self.chances),
        )
        self.positions = [each for sponsor in self.sponsors for each in self._positions(sponsor)]

    def ratio(self, n, s):
        null, alternative = self.rates
        return (alternative / null) ** s * ((1 - alternative) / (1 - null)) ** (n - s)

    def attainable(self, name):
        design = self.designs[name]
        sizes = [design["n"]] if "n" in design else range(1, design["max_n"] + 1)
        return {self.ratio(n, s) for n in sizes for s in range(n + 1)} | {math.inf}

    def _positions(self, sponsor):
        """For each result of its pilot: its designs, its aims and its weight under each rate."""
        k, selfish = sponsor.get("pilot", 0), sponsor["kind"] == "selfish"
        share = sponsor["count"] / sum(each["count"] for each in self.sponsors)
        for s in range(k + 1):
            odds = self.prior / (1 - self.prior) * self.ratio(k, s)
            aims = (
                float(odds / (1 + odds)),
                1.0 if selfish else -float(self.loss),
                sponsor.get("patient_cost", 0) + (0 if selfish else self.cost),
            )
            weights = [
                share * math.comb(k, s) * float(rate**s * (1 - rate) ** (k - s))
                for rate in (*self.rates, *self.real_rates)
            ]
            yield sponsor.get("designs", self.designs), aims, sponsor.get("trial_cost", 0), weights

    def _stops(self, name, threshold, aims):
        design = self.designs[name]
        if "n" in design:
            return lambda n, s: n == design["n"]
        if name == "free":
            return self._best_stops(design["max_n"], threshold, *aims)
        if name == "inverse":
            return lambda n, s: n == design["max_n"] or s == design["successes"]
        goal, futility = fraction(design.get("stop_at", threshold)), design.get("futility", 0)
        return lambda n, s: (
            n == design["max_n"]
            or (n >= design.get("min_n", 1) and not fraction(futility) < self.ratio(n, s) < goal)
        )

    def _best_stops(self, max_n, threshold, belief, false_approval, cost):
        null, alternative = map(float, self.rates)

        @cache
        def best(n, s):
            works = belief / (belief + (1 - belief) / float(self.ratio(n, s)))
            now = (self.ratio(n, s) >= threshold) * (works + (1 - works) * false_approval)
            if n == max_n:
                return now, True
            p = works * alternative + (1 - works) * null
            later = p * best(n + 1, s + 1)[0] + (1 - p) * best(n + 1, s)[0] - cost
            return (later, False) if later > now + 1e-14 else (now, True)

        return lambda n, s: best(n, s)[1]

    def plan(self, name, threshold, aims):
        """The approval chance and the mean size, at the two assumed rates and the two real ones."""
        stops, ends, going, n = self._stops(name, threshold, aims), [], {0: 1}, 0
        while going:
            n, arrived = n + 1, defaultdict(int)
            for (s, ways), success in product(going.items(), (0, 1)):
                arrived[s + success] += ways
            going = {s: ways for s, ways in arrived.items() if not stops(n, s)}
            ends += [(n, s, ways) for s, ways in arrived.items() if s not in going]
        wins = [self.ratio(n, s) >= threshold for n, s, _ in ends]
        figures = []
        for rate in map(float, (*self.rates, *self.real_rates)):
            chances = [ways * rate**s * (1 - rate) ** (n - s) for n, s, ways in ends]
            approval = sum(chance for chance, won in zip(chances, wins, strict=True) if won)
            size = sum(chance * end[0] for chance, end in zip(chances, ends, strict=True))
            figures.append((approval, size))
        return figures

    def chances(self, name, threshold):
        """For each position: its payoff from this design, and the Figures that it then brings."""
        rows, prior, loss = [], float(self.prior), float(self.loss)
        for _, aims, trial_cost, weights in self.positions:
            plan = self.plan(name, threshold, aims if name == "free" else None)
            (belief, false_approval, cost), ((alpha, n0), (power, n1), *_) = aims, plan
            payoff = belief * (power - cost * n1) + (1 - belief) * (
                false_approval * alpha - cost * n0
            )
            gains = [
                weight * (worth * approval - self.cost * n)
                for weight, worth, (approval, n) in zip(weights, [-loss, 1] * 2, plan, strict=True)
            ]
            utility = (1 - prior) * gains[0] + prior * gains[1]
            true_utility = (1 - self.share) * gains[2] + self.share * gains[3]
            rows.append((payoff - trial_cost, Figures(utility, true_utility, alpha, plan[2][0])))
        return rows

    def figures(self, thresholds):
        offers = {name: self.chances(name, threshold) for name, threshold in thresholds.items()}
        chosen, possible = [], []
        for at, (menu, *_) in enumerate(self.positions):
            options = [offers[name][at] for name in menu]
            # Nobody runs a trial that cannot be approved.
            hopeful = [(payoff, figures) for payoff, figures in options if figures.alpha > 0]
            best = max([0, *(payoff for payoff, _ in hopeful)])
            chosen += [figures for payoff, figures in hopeful if payoff >= best - 1e-12][:1]
            possible += [figures for _, figures in options]
        return Figures(
            sum(each.utility for each in chosen),
            sum(each.true_utility for each in chosen),
            max(each.alpha for each in possible),
            max(each.true_alpha for each in possible),
        )

    def best(self):
        """The uniform and the optimal utility, and the informed policy's true utility."""
        names, cap = list(self.designs), self.cap + 1e-12
        ratios = [self.attainable(name) for name in names]
        uniform = [self.figures(dict.fromkeys(names, ratio)) for ratio in set().union(*ratios)]
        every = [self.figures(dict(zip(names, each, strict=True))) for each in product(*ratios)]
        return (
            max(each.utility for each in uniform if each.alpha <= cap),
            max(each.utility for each in every if each.alpha <= cap),
            max(each.true_utility for each in every if max(each.alpha, each.true_alpha) <= cap),
        )
