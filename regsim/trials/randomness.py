"""Counter-based random numbers.

A draw is a pure function of a key and a counter, so it does not depend on what else was drawn.
Keys branch: seed, purpose, round, sponsor, attempt. The generator is SplitMix64 (Steele, Lea and
Flood, "Fast splittable pseudorandom number generators").
"""

import math
from enum import IntEnum

import numpy as np

from regsim.trials.arrays import Floats, Ints, Keys, kernel


class Purpose(IntEnum):
    """What a stream is for. The numbers are part of what a seed means: never reuse one."""

    DRUG = 1
    EFFECT = 2
    PATIENTS = 3
    PILOT = 4
    CHOICE = 5
    WORD = 6
    EXPLORATION = 7
    BELIEF = 8
    REPLICATE = 9
    REVENUE = 10
    CLOSURE = 11
    ENTRY = 12


@kernel
def bits(key: np.uint64, counter: int) -> np.uint64:
    """64 random bits. They also serve as the key of a branch."""
    z = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def uniform(key: np.uint64, counter: int) -> float:
    """A draw from the open interval (0, 1)."""
    return (float(np.int64(bits(key, counter) >> np.uint64(12))) + 0.5) * 2.0**-52


def stream(seed: int, *path: int) -> np.uint64:
    """The key reached from `seed` along a path such as (purpose, round)."""
    return descend(np.uint64(seed), 0, *path)


def descend(key: np.uint64, *path: int) -> np.uint64:
    """The key reached from another along a path."""
    for index in path:
        key = np.uint64(bits(key, int(index)))  # Numba is slow to recognise a Purpose
    return key


@kernel
def branches(key: np.uint64, indices: Ints) -> Keys:
    """One key for each index."""
    keys = np.empty(len(indices), np.uint64)
    for i in range(len(indices)):
        keys[i] = bits(key, indices[i])
    return keys


@kernel
def uniforms(key: np.uint64, indices: Ints) -> Floats:
    """One uniform draw for each index."""
    draws = np.empty(len(indices))
    for i in range(len(indices)):
        draws[i] = uniform(key, indices[i])
    return draws


_LAYERS = 256
_TAIL_START = 3.6541528853610088
_LAYER_AREA = 0.004928673233974655


def _layer_widths() -> Floats:
    """Rectangles of equal area that cover the normal density, from the base up."""
    widths = [_LAYER_AREA / math.exp(-(_TAIL_START**2) / 2), _TAIL_START]
    while len(widths) < _LAYERS:
        height = math.exp(-(widths[-1] ** 2) / 2) + _LAYER_AREA / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


_WIDTHS = _layer_widths()
_HEIGHTS = np.exp(-(_WIDTHS**2) / 2)


@kernel
def _normal_tail(key: np.uint64) -> float:
    counter = 0
    while True:
        excess = -math.log(uniform(key, counter)) / _TAIL_START
        if -2 * math.log(uniform(key, counter + 1)) > excess * excess:
            return _TAIL_START + excess
        counter += 2


@kernel
def _point_in_layer(word: np.uint64) -> tuple[np.int64, float]:
    layer = np.int64(word & np.uint64(_LAYERS - 1))
    return layer, float(np.int64(word) >> 11) * 2.0**-52 * _WIDTHS[layer]


@kernel
def normal(key: np.uint64, counter: int) -> float:
    """A standard normal draw (Marsaglia and Tsang, "The ziggurat method")."""
    word = bits(key, counter)
    while True:
        layer, x = _point_in_layer(word)
        if abs(x) < _WIDTHS[layer + 1]:
            return x
        if layer == 0:
            return math.copysign(_normal_tail(word), x)
        height = _HEIGHTS[layer] + uniform(word, 0) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
        if height < math.exp(-x * x / 2):
            return x
        word = bits(word, 1)


@kernel
def fill_normals(draws: Floats, keys: Keys, counter: int) -> None:
    """`normal` for each key. The bits for its first try, which nearly always serves, vectorise."""
    words = draws.view(np.uint64)
    for i in range(len(keys)):
        words[i] = bits(keys[i], counter)
    for i in range(len(keys)):
        layer, draws[i] = _point_in_layer(words[i])
        if abs(draws[i]) >= _WIDTHS[layer + 1]:
            draws[i] = normal(keys[i], counter)


@kernel
def chi_square(key: np.uint64, df: int) -> float:
    """A chi-square draw (Marsaglia and Tsang, "A simple method for generating gamma variables")."""
    if df < 2:
        return df * normal(key, 0) ** 2
    d = df / 2 - 1 / 3
    counter = 0
    while True:
        x = normal(key, counter)
        v = (1 + x / math.sqrt(9 * d)) ** 3
        if v > 0 and math.log(uniform(key, counter + 1)) < x * x / 2 + d * (1 - v + math.log(v)):
            return 2 * d * v
        counter += 2
