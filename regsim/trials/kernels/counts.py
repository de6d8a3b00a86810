"""A count of successes: its exact distribution under a boundary, and its sampler.

After s successes in n patients the next succeeds with chance (a + urn·s) / (a + b + urn·n).
With urn = 0 that is a fixed rate. With urn = 1 it is Pólya's urn, which averages exactly over a
beta(a, b) prior.

`mass[s]` is the chance of being still in the trial with s successes, and is zero outside
`low <= s < high`.
"""

import math
from typing import Any

import numpy as np

from regsim.trials.arrays import Floats, Ints, Keys, Labels, kernel
from regsim.trials.boundary import APPROVE, CONTINUE, interval_of, label_of
from regsim.trials.kernels.convolution import convolve_rows
from regsim.trials.randomness import bits, uniform

# Dropping rarer counts keeps the work near n^1.5, and the arithmetic clear of subnormal numbers.
NEGLIGIBLE = 1e-40
_LEAP = 17  # a group this large is quicker to enrol at once
_ZERO: Any = np.int64(0)  # for a literal 0, Numba would compile a second copy of each callee
_PAIRS = 0x0001000100010001  # the lowest bit of each pair of bytes


def least_leap(looks: Ints) -> int | None:
    """At a fixed rate, the smallest group to enrol at once. With None, that is never compiled."""
    largest_group = looks.item(-1) - looks.item(0) - len(looks) + 2
    return _LEAP if largest_group >= _LEAP else None


@kernel
def fill_distribution(mass: Floats, n: int, a: float, b: float, urn: float) -> tuple[int, int]:
    """Fill in the (beta-)binomial distribution, outward from its mean."""
    low = round(n * a / (a + b))
    high = low + 1
    mass[low] = total = 1.0
    while high <= n and mass[high - 1] > NEGLIGIBLE:
        s = high - 1
        mass[high] = mass[s] * (n - s) / (s + 1) * (a + urn * s) / (b + urn * (n - s - 1))
        total += mass[high]
        high += 1
    while low > 0 and mass[low] > NEGLIGIBLE:
        low = s = low - 1
        mass[s] = mass[s + 1] * (s + 1) / (n - s) * (b + urn * (n - s - 1)) / (a + urn * s)
        total += mass[s]
    for s in range(low, high):
        mass[s] /= total
    return low, high


@kernel
def _trim(mass: Floats, low: int, high: int) -> tuple[int, int]:
    while low < high and mass[low] < NEGLIGIBLE:
        mass[low] = 0.0
        low += 1
    while low < high and mass[high - 1] < NEGLIGIBLE:
        high -= 1
        mass[high] = 0.0
    return low, high


@kernel
def _leap(
    mass: Floats, spare: Floats, low: int, high: int, patients: int, a: float, b: float
) -> tuple[int, int]:
    """Enrol a group at once. At a fixed rate, its successes are independent of those so far."""
    fewest, beyond = fill_distribution(spare, patients, a, b, 0.0)
    length = high - low + beyond - fewest - 1
    sums = convolve_rows(mass[low:high].reshape(1, -1), spare[fewest:beyond], 0, length)
    mass[low:high] = 0.0
    for i in range(length):
        mass[low + fewest + i] = sums[i, 0]
    return low + fewest, low + fewest + length


@kernel
def _advance(
    mass: Floats, spare: Floats, low: int, high: int, start: int, end: int,
    a: float, b: float, urn: float, leap: int | None,
) -> tuple[int, int]:  # fmt: skip
    """Enrol patients `start` to `end`, and return the new `low` and `high`."""
    if start == 0:
        return fill_distribution(mass, end, a, b, urn)
    for n in range(start, end):
        low, high = _trim(mass, low, high)
        if low == high:
            break
        if leap is not None and end - n >= leap:
            return _leap(mass, spare, low, high, end - n, a, b)
        share = 1 / (a + b + urn * n)
        success, failure = (a + urn * low) * share, (b + urn * (n - low)) * share
        here, above = mass[low:high], mass[low + 1 : high + 1]
        for i in range(len(here)):
            spare[i] = here[i] * (success + urn * share * i)
            here[i] *= failure - urn * share * i
        for i in range(len(above)):
            above[i] += spare[i]
        high += 1
    return low, high


@kernel
def _first_count(cut: float, low: int, high: int) -> int:
    return math.ceil(min(max(cut, low), high))


@kernel
def _last_approval(
    mass: Floats, spare: Floats, low: int, high: int, patients: int, a: float, b: float,
    cuts: Floats, labels: Labels,
) -> float:  # fmt: skip
    """The chance of approval after a last group. Its tails suffice, so no convolution is needed."""
    fewest, beyond = fill_distribution(spare, patients, a, b, 0.0)
    below, above = np.zeros(beyond - fewest + 1), np.zeros(beyond - fewest + 1)
    for i in range(beyond - fewest):
        below[i + 1] = below[i] + spare[fewest + i]
        above[-2 - i] = above[-1 - i] + spare[beyond - 1 - i]
    approval, look = 0.0, len(cuts) - 1
    for interval in range(labels.shape[1]):
        if labels[look, interval] == APPROVE:
            start, end = interval_of(cuts, look, interval)
            for s in range(low, high):
                i = _first_count(start - s, fewest, beyond) - fewest
                j = _first_count(end - s, fewest, beyond) - fewest
                # Differences are taken in the smaller tail, which keeps them accurate.
                chance = above[i] - above[j] if above[i] < below[j] else below[j] - below[i]
                approval += mass[s] * chance
    return approval


@kernel
def crossings(
    looks: Ints, cuts: Floats, labels: Labels, a: float, b: float, urn: float,
    probe_looks: Ints, probes: Floats, leap: int | None,
) -> tuple[Floats, Floats, Floats]:  # fmt: skip
    """The chances of stopping, and of approval, at each look.

    Also, for each probe (sorted by look), the chance of arriving at its look at or above it.
    """
    stopping, approving, tails = np.zeros(len(looks)), np.zeros(len(looks)), np.zeros(len(probes))
    mass, spare = np.zeros(looks[-1] + 2), np.empty(looks[-1] + 2)
    low = high = n = probe = _ZERO
    for look in range(len(looks)):
        group = looks[look] - n
        if leap is not None and group >= leap and 0 < look == len(looks) - 1 and not len(probes):
            stopping[look] = mass[low:high].sum()
            approving[look] = _last_approval(mass, spare, low, high, group, a, b, cuts, labels)
            break
        low, high = _advance(mass, spare, low, high, n, looks[look], a, b, urn, leap)
        n = looks[look]
        if low == high:
            break
        if probe < len(probes) and probe_looks[probe] == look:
            spare[high] = 0.0
            for s in range(high - 1, low - 1, -1):
                spare[s] = spare[s + 1] + mass[s]
            while probe < len(probes) and probe_looks[probe] == look:
                tails[probe] = spare[_first_count(probes[probe], low, high)]
                probe += 1
        for i in range(labels.shape[1]):
            if labels[look, i] != CONTINUE:
                start, end = interval_of(cuts, look, i)
                for s in range(_first_count(start, low, high), _first_count(end, low, high)):
                    stopping[look] += mass[s]
                    if labels[look, i] == APPROVE:
                        approving[look] += mass[s]
                    mass[s] = 0.0
    return stopping, approving, tails


@kernel
def endings(looks: Ints, cuts: Floats, labels: Labels) -> tuple[Ints, Floats, Ints, Floats]:
    """Every look and count at which a trial can stop, its label, and its share of sequences.

    That share is of all the sequences with such a count: those that did not stop sooner. Under a
    uniform prior every count is equally likely, so it is the chance under that prior times n + 1.
    """
    mass, spare = np.zeros(looks[-1] + 2), np.empty(looks[-1] + 2)
    found = []
    low = high = n = _ZERO
    for look in range(len(looks)):
        low, high = _advance(mass, spare, low, high, n, looks[look], 1.0, 1.0, 1.0, None)
        n = looks[look]
        for i in range(labels.shape[1]):
            if labels[look, i] != CONTINUE:
                start, end = interval_of(cuts, look, i)
                for s in range(_first_count(start, low, high), _first_count(end, low, high)):
                    found.append((float(look), float(s), float(labels[look, i]), mass[s] * (n + 1)))
                    mass[s] = 0.0
    table = np.array(found).T.copy()
    return table[0].astype(np.int64), table[1], table[2].astype(np.int64), table[3]


@kernel
def spending_cuts(
    looks: Ints, rate: float, allowance: Floats, sides: int, floor: Floats, leap: int | None
) -> tuple[Floats, Floats]:
    """The most lenient cuts that keep each side's error so far within `allowance` at each look.

    Trials below `floor` also stop, at no cost.
    """
    lower, upper = np.full(len(looks), -np.inf), np.empty(len(looks))
    mass, spare = np.zeros(looks[-1] + 2), np.empty(looks[-1] + 2)
    low = high = n = _ZERO
    spent_above = spent_below = 0.0
    for look in range(len(looks)):
        low, high = _advance(mass, spare, low, high, n, looks[look], rate, 1 - rate, 0.0, leap)
        n = looks[look]
        while low < high and low < floor[look]:
            mass[low] = 0.0
            low += 1
        while low < high and spent_above + mass[high - 1] <= allowance[look]:
            high -= 1
            spent_above += mass[high]
            mass[high] = 0.0
        upper[look] = high - 0.5
        if sides == 2:
            while low < high and spent_below + mass[low] <= allowance[look]:
                spent_below += mass[low]
                mass[low] = 0.0
                low += 1
            lower[look] = low - 0.5
    return lower, upper


@kernel
def _bytes_below(word: int, limit: int) -> int:
    """1 in each byte of a word that is below `limit`, and 0 in the others.

    Every second byte is taken from 255 + limit, which leaves a ninth bit only if it was smaller.
    """
    minuends = (255 + limit) * _PAIRS
    even = (minuends - (word & 255 * _PAIRS)) >> 8
    odd = (minuends - (word >> 8 & 255 * _PAIRS)) >> 8
    return even & _PAIRS | (odd & _PAIRS) << 8


@kernel
def _eight_patients(key: np.uint64, patient: int, first_byte: int, remainder: float) -> int:
    """From `patient` on, the running count of successes: a byte for each, the lowest first.

    One random byte settles a patient, unless it ties with the rate's own first byte.
    """
    word: Any = np.int64(bits(key, patient))
    successes = _bytes_below(word, first_byte)
    ties, place = _bytes_below(word, first_byte + 1) - successes, 1
    while ties != 0:
        if ties & 1 and uniform(key, 2**40 + patient) < remainder:
            successes += place
        ties, place, patient = ties >> 8, place << 8, patient + 1
    return successes * 0x0101010101010101


@kernel
def sample(
    looks: Ints, cuts: Floats, labels: Labels, keys: Keys, rates: Floats, head_starts: Floats,
    paths: Floats,
) -> tuple[Ints, Floats]:  # fmt: skip
    """Run trials in blocks of eight patients, and return the look and count at which each stops.

    Trials that have a row in `paths` write their count there at every look.
    """
    # A trial that enters a block with a count from `floor` to `ceiling` goes on at all its looks,
    # in whatever order its successes come. Rows are those of each block's first look, and the
    # ceiling has a column for each number of successes in the block.
    floor, ceiling = np.full(len(looks), -np.inf), np.full((len(looks), 9), np.inf)
    next_look, first = np.empty(len(looks), np.int64), _ZERO
    for look in range(len(looks)):
        start = (looks[look] - 1) // 8 * 8
        if looks[first] <= start:
            first = look
        low, high = np.inf, -np.inf
        for i in range(labels.shape[1]):
            if labels[look, i] == CONTINUE:
                low, high = interval_of(cuts, look, i)
        floor[first], next_look[first] = max(floor[first], low), look + 1
        for successes in range(9):
            most_so_far = min(successes, looks[look] - start)
            ceiling[first, successes] = min(ceiling[first, successes], high - most_so_far)

    stopped, counts = np.empty(len(keys), np.int64), np.empty(len(keys))
    for trial in range(len(keys)):
        key, head_start, is_watched = keys[trial], head_starts[trial], trial < len(paths)
        first_byte = min(int(rates[trial] * 256), 255)
        remainder = rates[trial] * 256 - first_byte
        look = count = after = _ZERO
        for start in range(0, looks[-1], 8):
            running = _eight_patients(key, start, first_byte, remainder)
            successes = running >> 56
            before, after = after, after + successes
            if looks[look] > start + 8:
                continue
            beyond = next_look[look]
            if floor[look] <= before + head_start < ceiling[look, successes] and not is_watched:
                look = beyond
                continue
            while look < beyond:
                count = before + (running >> 8 * (looks[look] - start - 1) & 255)
                if is_watched:
                    paths[trial, look] = count
                if label_of(cuts, labels, look, count + head_start) != CONTINUE:
                    break
                look += 1
            if look < beyond:
                break
        stopped[trial], counts[trial] = look, count
    return stopped, counts
