"""The sampler for normal scores and t statistics."""

import math

import numpy as np

from regsim.trials.arrays import Floats, Ints, Keys, Labels, kernel
from regsim.trials.boundary import CONTINUE, label_of
from regsim.trials.randomness import bits, chi_square, normal


@kernel
def sample(
    information: Floats, df: Ints, look_steps: Ints, cuts: Floats, labels: Labels,
    keys: Keys, drifts: Floats, head_starts: Floats, paths: Floats,
) -> tuple[Ints, Floats, Floats]:  # fmt: skip
    """Run trials step by step, and return each one's last look, statistic and sample sd.

    `information` is given per step, and look k comes after step `look_steps[k]`. The statistic is
    the score, or t if `df` gives the degrees of freedom per step. Trials that have a row in
    `paths` write their statistic there at every look.
    """
    stopped, statistics = np.empty(len(keys), np.int64), np.empty(len(keys))
    sample_sds = np.ones(len(keys))
    gains = information.copy()
    for step in range(1, len(gains)):
        gains[step] -= information[step - 1]
    spreads = np.sqrt(gains)
    for trial in range(len(keys)):
        key, drift = keys[trial], drifts[trial]
        score = residuals = statistic = 0.0
        look = 0
        for step in range(len(gains)):
            rise = drift * gains[step] + spreads[step] * normal(key, 2 * step)
            if len(df):
                # One new degree of freedom contrasts this step with the earlier ones.
                within = df[step]
                if step > 0:
                    before, within = information[step - 1], df[step] - df[step - 1] - 1
                    contrast = rise / gains[step] - score / before
                    residuals += contrast**2 * before * gains[step] / information[step]
                if within > 0:
                    residuals += chi_square(bits(key, 2 * step + 1), within)
            statistic = score = score + rise
            if step == look_steps[look]:
                if len(df):
                    sample_sds[trial] = math.sqrt(residuals / df[step])
                    statistic = score / math.sqrt(information[step] * residuals / df[step])
                if trial < len(paths):
                    paths[trial, look] = statistic
                if label_of(cuts, labels, look, statistic + head_starts[trial]) != CONTINUE:
                    break
                look += 1
        stopped[trial], statistics[trial] = look, statistic
    return stopped, statistics, sample_sds
