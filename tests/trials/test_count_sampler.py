"""The sampler of counts takes eight patients at a time. Here they are taken one by one."""

import numpy as np
import pytest

from regsim.trials.boundary import CONTINUE, STOP
from regsim.trials.kernels import counts
from regsim.trials.randomness import bits, branches, stream, uniform


def succeeds(key, patient, rate):
    byte = int(bits(key, patient - patient % 8)) >> 8 * (patient % 8) & 255
    return uniform(key, 2**40 + patient) < rate * 256 - byte


def path_of(looks, cuts, labels, key, rate, head_start):
    running = np.cumsum([succeeds(key, patient, rate) for patient in range(looks[-1])])
    path = []
    for n, edges, verdicts in zip(looks, cuts, labels, strict=True):
        path.append(running[n - 1])
        if verdicts[edges.searchsorted(path[-1] + head_start, "right")] != CONTINUE:
            break
    return path


@pytest.mark.parametrize("look_count", [1, 2, 5, 20, 40, 70])
@pytest.mark.parametrize("middle", [CONTINUE, STOP])
def test_trials_stop_where_they_would_patient_by_patient(look_count, middle):
    rng = np.random.default_rng(look_count)
    looks = np.sort(rng.choice(np.arange(1, 71), look_count, replace=False))
    cuts = np.round(looks[:, None] / 2 + [-9, -4, -3, 6] + rng.uniform(-1, 1, (look_count, 1)))
    labels = np.tile(np.array([STOP, CONTINUE, middle, CONTINUE, STOP], np.int8), (look_count, 1))
    labels[-1] = STOP
    rates = np.append([0.0, 0.001, 0.5, 0.999, 1.0], rng.uniform(0.3, 0.7, 195))
    keys, head_starts = branches(stream(1), np.arange(200)), rng.choice([0, -1.5, 2], 200)
    paths = np.full((20, look_count), np.nan)

    stopped, found = counts.sample(looks, cuts, labels, keys, rates, head_starts, paths)

    for trial, drawn in enumerate(zip(keys, rates, head_starts, strict=True)):
        path = path_of(looks, cuts, labels, *drawn)
        assert (stopped[trial], found[trial]) == (len(path) - 1, path[-1])
        if trial < len(paths):
            assert paths[trial][~np.isnan(paths[trial])].tolist() == path
