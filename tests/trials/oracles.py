"""Slow, plain ways to the same answers. Nothing here calls regsim."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import accumulate, product

import numpy as np
from scipy import integrate, special, stats


def assert_within_four_se(sampled, expected, se):
    distance = np.abs(np.asarray(sampled) - expected)
    assert np.all(distance <= 4 * np.asarray(se)), f"{sampled} against {expected}, se {se}"


def assert_share(happened, chance):
    """The share of trials in which something happened is within four standard errors of `chance`.

    One trial's worth of variance is added, since rare events are far from normal.
    """
    trials = len(happened)
    se = math.sqrt(trials * max(chance * (1 - chance), 0) + 1) / trials
    assert_within_four_se(np.mean(happened), chance, se)


def sequence_chance(truth, n, successes):
    """The chance of one sequence of outcomes, as a fraction, given a rate or a beta prior."""
    if isinstance(truth, dict):
        a, b = Fraction(truth["a"]), Fraction(truth["b"])
        return _rising(a, successes) * _rising(b, n - successes) / _rising(a + b, n)
    return Fraction(truth) ** successes * (1 - Fraction(truth)) ** (n - successes)


def _rising(start, terms):
    return math.prod((start + i for i in range(terms)), start=Fraction(1))


def exact_ratio(null, alternative):
    """The likelihood ratio of s successes in n, as a function that returns fractions."""
    return cache(lambda n, s: sequence_chance(alternative, n, s) / sequence_chance(null, n, s))


def endings(max_n, stops):
    """Follow every sequence of outcomes, and count the distinct ones that end at each (n, s)."""
    stops, ended = cache(stops), set()
    for outcomes in product((0, 1), repeat=max_n):
        for n, s in enumerate(accumulate(outcomes), start=1):
            if n == max_n or stops(n, s):
                ended.add(outcomes[:n])
                break
    return Counter((len(outcomes), sum(outcomes)) for outcomes in ended)


def ending_chances(ends, truth):
    return {end: ways * sequence_chance(truth, *end) for end, ways in ends.items()}


def approval_and_size(ends, approves, truth):
    chances = ending_chances(ends, truth)
    approval = sum(chance for end, chance in chances.items() if approves(*end))
    return float(approval), float(sum(n * chance for (n, _), chance in chances.items()))


def three_look_crossing(looks, z, sides, drift):
    """The chance that a z statistic ever crosses `z`, by one adaptive integral.

    Given the score at the second look, those at the first and third are independent normals.
    """
    first, second, third = looks
    upper = z * np.sqrt(looks)
    lower = -upper if sides == 2 else np.full(3, -np.inf)

    def inside(look, mean, variance):
        sd = math.sqrt(variance)
        return special.ndtr((upper[look] - mean) / sd) - special.ndtr((lower[look] - mean) / sd)

    def never(y):
        density = math.exp(-((y - drift * second) ** 2) / (2 * second))
        before = inside(0, y * first / second, first * (second - first) / second)
        after = inside(2, y + drift * (third - second), third - second)
        return density / math.sqrt(2 * math.pi * second) * before * after

    span = upper[1] - max(lower[1], -12 * math.sqrt(second))
    near_edges = np.geomspace(1e-5, 0.5, 12) * span
    points = np.unique([upper[1] - near_edges, upper[1] - span + near_edges])
    return 1 - integrate.quad(never, upper[1] - span, upper[1], points=points, epsabs=1e-13)[0]


def exits(information, lower, upper, drift=0.0):
    """Per look, the chances of first leaving (lower, upper), given as z values: (below, above).

    The density of the score is carried from look to look on one dense grid.
    """
    points, weights = special.roots_legendre(400)
    scores, mass, before, below, above = np.zeros(1), np.ones(1), 0, [], []
    for now, low, high in zip(information, lower, upper, strict=True):
        means, sd, root = scores + drift * (now - before), math.sqrt(now - before), math.sqrt(now)
        below.append(mass @ special.ndtr((low * root - means) / sd))
        above.append(mass @ special.ndtr((means - high * root) / sd))
        start, end = np.clip([low * root, high * root], *(drift * now + np.array([-9, 25]) * root))
        scores = start + (end - start) * (1 + points) / 2
        mass = stats.norm.pdf(scores[:, None], means, sd) @ mass * weights * (end - start) / 2
        before = now
    return np.array(below), np.array(above)


def patient_level_t(rng, trials, looks, effect, arms):
    """The t statistic of each trial at each look, from every patient's outcome."""
    outcomes, columns = rng.standard_normal((trials, looks[-1])), []
    for n in looks:
        if arms == 1:
            test = stats.ttest_1samp(outcomes[:, :n] + effect, 0, axis=1)
        else:
            test = stats.ttest_ind(outcomes[:, 0:n:2] + effect, outcomes[:, 1:n:2], axis=1)
        columns.append(test.statistic)
    return np.column_stack(columns)
