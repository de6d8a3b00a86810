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
from regsim.trials.randomness import fill_normals, uniform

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

_LANES = 128  # trials run side by side, on the last axis, so that their arithmetic vectorises


@kernel
def _add_patient(fitted: Floats, terms: Floats, spare: Floats, lanes: int) -> None:
    """Update the regressions by each lane's new row of `terms`, which is left as its residuals.

    The rotations are Gentleman's ("Least squares computations by Givens transformations without
    square roots"). The last rows of `fitted` hold the sums of products of a `Fit`.
    """
    size = len(terms)
    weight, kept, gain = spare[0], spare[1], spare[2]
    weight[:] = 1.0
    for pivot in range(size - 3):
        for lane in range(lanes):
            term, before = terms[pivot, lane], fitted[pivot, pivot, lane]
            fitted[pivot, pivot, lane] = after = before + weight[lane] * term * term
            inverse = 1 / max(after, 1e-300)  # the first few patients fit exactly
            kept[lane], gain[lane] = before * inverse, weight[lane] * term * inverse
            weight[lane] *= before * inverse
        for column in range(pivot + 1, size):
            for lane in range(lanes):
                term, coefficient = terms[column, lane], fitted[pivot, column, lane]
                terms[column, lane] = term - terms[pivot, lane] * coefficient
                fitted[pivot, column, lane] = kept[lane] * coefficient + gain[lane] * term
    for row in range(size - 3, size - 1):
        for column in range(row, size):
            for lane in range(lanes):
                fitted[row, column, lane] += weight[lane] * terms[row, lane] * terms[column, lane]


@kernel
def _fit(fitted: Floats, lane: int, enrolled: int, imbalance: int) -> Fit:
    t, s, y = len(fitted) - 3, len(fitted) - 2, len(fitted) - 1
    if abs(imbalance) == enrolled or enrolled <= t:
        return NO_FIT
    tt, ts, ss = fitted[t, t, lane], fitted[t, s, lane], fitted[s, s, lane]
    return tt, ts, ss, fitted[t, y, lane], fitted[s, y, lane]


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
    stopped = np.full(len(keys), -1)
    statistics, estimates = np.empty(len(keys)), np.empty(len(keys))
    size, unexplained = covariates + 4, math.sqrt(1 - hidden * hidden)
    terms = np.ones((size, _LANES))  # 1, the covariates, t, s and y
    treated, interaction, outcomes = terms[size - 3], terms[size - 2], terms[size - 1]
    firsts = terms[1] if covariates else np.zeros(_LANES)
    fitted, spare = np.empty((size, size, _LANES)), np.empty((3, _LANES))
    prognoses, noises, chances = np.zeros(_LANES), np.zeros(_LANES), np.zeros(_LANES)
    imbalance, stratum_imbalance = np.empty(_LANES, np.int64), np.empty(_LANES, np.int64)
    lower_half = np.empty((covariates, _LANES), np.int64)  # the imbalance there, by covariate
    for start in range(0, len(keys), _LANES):
        own_keys, own_strengths = keys[start : start + _LANES], strengths[start:]
        lanes = running = len(own_keys)
        fitted[:] = 0.0
        imbalance[:] = 0
        lower_half[:] = 0
        look = 0
        for patient in range(looks[-1]):
            draw = patient * _DRAWS
            fill_normals(prognoses, own_keys, draw + _PROGNOSIS)
            fill_normals(noises, own_keys, draw + _NOISE)
            stratum_imbalance[:] = 0
            for j in range(covariates):
                fill_normals(terms[1 + j], own_keys, draw + _FIRST_COVARIATE + j)
                for lane in range(lanes):
                    lower, upper = lower_half[j, lane], imbalance[lane] - lower_half[j, lane]
                    stratum_imbalance[lane] += upper if terms[1 + j, lane] > 0 else lower

            for lane in range(lanes):
                fit = _fit(fitted, lane, patient, imbalance[lane]) if reads_outcomes else NO_FIT
                chances[lane] = rule(
                    settings, patient, imbalance[lane], stratum_imbalance[lane],
                    firsts[lane], lean * prognoses[lane], fit,
                )  # fmt: skip
            if lean:  # guess the assignment, and enrol from the half that suits
                for lane in range(lanes):
                    toss = uniform(own_keys[lane], draw + _GUESS)
                    guess = toss if chances[lane] == 0.5 else chances[lane]
                    prognoses[lane] = math.copysign(prognoses[lane], lean * (guess - 0.5))

            for lane in range(lanes):
                coin = uniform(own_keys[lane], draw + _COIN)
                treated[lane] = 1.0 if coin < chances[lane] else 0.0
                imbalance[lane] += 1 if coin < chances[lane] else -1
            for lane in range(lanes):
                first = firsts[lane]
                benefit = treated[lane] * own_strengths[lane] * (effect + slope * first)
                interaction[lane] = treated[lane] * first
                outcomes[lane] = hidden * prognoses[lane] + unexplained * noises[lane] + benefit
            for j in range(covariates):
                for lane in range(lanes):
                    change = 1 if treated[lane] else -1
                    lower_half[j, lane] += 0 if terms[1 + j, lane] > 0 else change

            for lane in range(min(lanes, len(case_books) - start)):
                if stopped[start + lane] < 0:
                    case = case_books[start + lane, patient]
                    case[TREATED], case[CHANCE] = treated[lane], chances[lane]
                    case[OUTCOME] = outcomes[lane]
                    for j in range(covariates):
                        case[COVARIATES + j] = terms[1 + j, lane]

            _add_patient(fitted, terms, spare, lanes)
            if patient + 1 < looks[look]:
                continue
            for trial in range(start, start + lanes):
                if stopped[trial] >= 0:
                    continue
                lane = trial - start
                tt, ts, ss, ty, sy = _fit(fitted, lane, patient + 1, imbalance[lane])
                score = effect * ty + slope * sy
                information = effect * effect * tt + 2 * effect * slope * ts + slope * slope * ss
                statistic = score - information / 2 + offsets[look]
                if trial < len(paths):
                    paths[trial, look] = statistic
                if label_of(cuts, labels, look, statistic + head_starts[trial]) != CONTINUE:
                    stopped[trial], statistics[trial] = look, statistic
                    estimates[trial] = score / information
                    running -= 1
            if running == 0:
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
