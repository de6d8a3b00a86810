"""Two-arm trials, patient by patient, under an allocation rule.

Outcomes are in residual standard deviations, oriented toward the alternative. The evidence is the
likelihood ratio of a linear model with flat priors on the intercept and the covariates. Whatever
those terms add to an outcome is projected out again, so it is never drawn.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

from regsim.trials.arrays import Floats, Ints, Keys, Labels, kernel
from regsim.trials.boundary import CONTINUE, label_of
from regsim.trials.randomness import normal, uniform

Fit = tuple[float, float, float, float, float]
"""Sums of products of t (treated), s (t × first covariate) and y (outcome), once the intercept
and the covariates are regressed out: tt, ts, ss, ty, sy."""

Rule = Callable[[Floats, int, int, int, float, float, Fit], float]

MOST_COVARIATES = 12
NO_FIT = (0.0, 0.0, 0.0, 0.0, 0.0)

# The columns of a case book, which has a row for each patient. The covariates come last.
TREATED, CHANCE, OUTCOME, COVARIATES = range(4)

# A patient's draws have fixed counters, so that every rule meets the same patients.
_PROGNOSIS, _NOISE, _COIN, _GUESS, _FIRST_COVARIATE = range(5)
_DRAWS = _FIRST_COVARIATE + MOST_COVARIATES


@kernel
def _fit(products: Floats, spare: Floats, enrolled: int, imbalance: int) -> Fit:
    """From the upper triangle of the sums of products of (1, covariates, t, s, y)."""
    size = len(products)
    t, s, y = size - 3, size - 2, size - 1
    if abs(imbalance) == enrolled or enrolled <= t:
        return NO_FIT
    for row in range(y):
        for column in range(row, size):
            spare[row, column] = products[row, column]
    for pivot in range(t):
        inverse = 1 / spare[pivot, pivot]
        for row in range(pivot + 1, y):
            factor = spare[pivot, row] * inverse
            for column in range(row, size):
                spare[row, column] -= factor * spare[pivot, column]
    return spare[t, t], spare[t, s], spare[s, s], spare[t, y], spare[s, y]


def _sample(
    rule: Rule, settings: Floats, reads_outcomes: bool, lean: int,
    covariates: int, hidden: float, effect: float, slope: float,
    looks: Ints, offsets: Floats, cuts: Floats, labels: Labels,
    keys: Keys, strengths: Floats, head_starts: Floats, paths: Floats, case_books: Floats,
) -> tuple[Ints, Floats, Floats]:  # fmt: skip
    """Run trials, and return the look, the statistic and the estimated strength of each.

    A drug's strength is 0 under the null and 1 under the alternative. The statistic is the log
    ratio plus the look's offset. Trials that have a row in `paths` or `case_books` fill it in.
    """
    stopped = np.empty(len(keys), np.int64)
    statistics, estimates = np.empty(len(keys)), np.empty(len(keys))
    size, unexplained = covariates + 4, math.sqrt(1 - hidden * hidden)
    terms, products, spare = np.ones(size), np.empty((size, size)), np.empty((size, size))
    imbalances = np.empty(
        (covariates, 2), np.int64
    )  # in the lower and upper half of each covariate
    for trial in range(len(keys)):
        key, fit = keys[trial], NO_FIT
        products[:] = 0.0
        imbalances[:] = 0
        imbalance = look = 0
        for patient in range(looks[-1]):
            draw, stratum_imbalance = patient * _DRAWS, 0
            for j in range(covariates):
                terms[1 + j] = normal(key, draw + _FIRST_COVARIATE + j)
                stratum_imbalance += imbalances[j, int(terms[1 + j] > 0)]
            first = terms[1] if covariates else 0.0
            prognosis = normal(key, draw + _PROGNOSIS)
            chance = rule(
                settings, patient, imbalance, stratum_imbalance, first, lean * prognosis, fit
            )
            if lean:  # guess the assignment, and enrol from the half that suits
                guess = chance - 0.5 if chance != 0.5 else uniform(key, draw + _GUESS) - 0.5
                prognosis = math.copysign(prognosis, lean * guess)
            treated = uniform(key, draw + _COIN) < chance
            outcome = hidden * prognosis + unexplained * normal(key, draw + _NOISE)
            outcome += treated * strengths[trial] * (effect + slope * first)

            imbalance += 2 * treated - 1
            for j in range(covariates):
                imbalances[j, int(terms[1 + j] > 0)] += 2 * treated - 1
            terms[size - 3], terms[size - 2], terms[size - 1] = treated, treated * first, outcome
            for row in range(size - 1):
                for column in range(row, size):
                    products[row, column] += terms[row] * terms[column]
            if trial < len(case_books):
                case = case_books[trial, patient]
                case[TREATED], case[CHANCE], case[OUTCOME] = treated, chance, outcome
                for j in range(covariates):
                    case[COVARIATES + j] = terms[1 + j]

            at_look = patient + 1 == looks[look]
            if at_look or reads_outcomes:
                fit = _fit(products, spare, patient + 1, imbalance)
            if at_look:
                tt, ts, ss, ty, sy = fit
                score = effect * ty + slope * sy
                information = effect * effect * tt + 2 * effect * slope * ts + slope * slope * ss
                statistic = score - information / 2 + offsets[look]
                if trial < len(paths):
                    paths[trial, look] = statistic
                if label_of(cuts, labels, look, statistic + head_starts[trial]) != CONTINUE:
                    stopped[trial], statistics[trial] = look, statistic
                    estimates[trial] = score / information
                    break
                look += 1
    return stopped, statistics, estimates


def _treated_chances(rule: Rule, settings: Floats, looks: Ints) -> Floats:
    """For a rule that reads counts alone, the chance of each number treated, by the last look.

    It is empty if an earlier look can have more than one size of imbalance.
    """
    chances = np.zeros(looks[-1] + 2)
    chances[0] = 1.0
    low = high = look = 0
    for enrolled in range(looks[-1]):
        for treated in range(high, low - 1, -1):
            chance = rule(settings, enrolled, 2 * treated - enrolled, 0, 0.0, 0.0, NO_FIT)
            chances[treated + 1] += chances[treated] * chance
            chances[treated] *= 1 - chance
        high += 1
        while chances[low] < 1e-20:
            chances[low], low = 0.0, low + 1
        while chances[high] < 1e-20:
            chances[high], high = 0.0, high - 1
        if enrolled + 1 == looks[look]:
            if len(looks) > 1 and high - low > (enrolled + 1) % 2:
                return chances[:0]
            look += 1
    return chances[:-1]


@cache
def compiled(name: str) -> Callable[..., Any]:
    """`sample` or `treated_chances`. With the rule's type stated, one kernel serves all rules."""
    f8, i8, floats, ints = numba.float64, numba.int64, numba.float64[::1], numba.int64[::1]
    rule = numba.types.FunctionType(f8(floats, i8, i8, i8, f8, f8, numba.types.UniTuple(f8, 5)))
    if name == "treated_chances":
        return kernel(_treated_chances, (rule, floats, ints))
    investigator, world = (rule, floats, numba.boolean, i8), (i8, f8, f8, f8)
    boundary = ints, floats, f8[:, ::1], numba.int8[:, ::1]
    trials = numba.uint64[::1], floats, floats, f8[:, ::1], f8[:, :, ::1]
    return kernel(_sample, (*investigator, *world, *boundary, *trials))
