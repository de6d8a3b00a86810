"""The generators have the right distributions, and their streams are independent."""

import math

import numba
import numpy as np
import pytest
from scipy import stats
from trials.oracles import assert_share, assert_within_four_se

from regsim.trials.randomness import (
    Purpose,
    bits,
    branches,
    chi_square,
    fill_normals,
    normal,
    stream,
    uniforms,
)

KEY = stream(1, Purpose.PATIENTS)


@numba.njit
def draw(generator, keys, arguments):
    """One row for each key, and one column for each counter or number of degrees of freedom."""
    draws = np.empty((len(keys), len(arguments)))
    for i in range(len(keys)):
        for j in range(len(arguments)):
            draws[i, j] = generator(keys[i], arguments[j])
    return draws


def assert_uniform(chances, cells=500):
    """Pearson's statistic over equal cells is within four standard errors of its mean."""
    counts = np.bincount((chances * cells).astype(int), minlength=cells)
    assert_within_four_se(stats.chisquare(counts).statistic, cells - 1, math.sqrt(2 * (cells - 1)))


def assert_independent(first, second):
    """Pairs of uniform draws fill a 20 × 20 grid evenly."""
    assert_uniform((np.floor(first * 20) + second) / 20, cells=400)


@pytest.fixture(scope="module")
def normals():
    return draw(normal, branches(KEY, np.arange(1_000_000)), np.arange(4))


def test_the_bits_are_splitmix64():
    """The first outputs of Vigna's splitmix64.c from the seed 1234567."""
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [bits(np.uint64(1234567), counter) for counter in range(3)] == expected


def test_uniform_draws_are_uniform_and_serially_independent():
    draws = uniforms(KEY, np.arange(1_000_000))
    assert_uniform(draws)
    assert_independent(draws[::2], draws[1::2])


def test_neighbouring_seeds_purposes_and_rounds_are_independent():
    paths = [(0, 1, 1), (1, 1, 1), (0, 2, 1), (0, 1, 2), (1, 0, 1), (0, 1)]
    first, *others = (uniforms(stream(*path), np.arange(100_000)) for path in paths)
    for other in others:
        assert_independent(first, other)


def test_the_ziggurat_is_normal_in_the_body(normals):
    assert_uniform(stats.norm.cdf(normals.ravel()), cells=2000)
    assert_within_four_se(normals.var(), 1, math.sqrt(2 / normals.size))


@pytest.mark.parametrize("z", [3, 3.5, 3.66, 4, 4.4])
def test_the_ziggurat_is_normal_in_both_tails(normals, z):
    """Draws beyond 3.654 come from a separate method."""
    assert_share(normals.ravel() > z, stats.norm.sf(z))
    assert_share(normals.ravel() < -z, stats.norm.sf(z))


def test_normal_draws_are_independent_across_counters_and_keys(normals):
    chances = stats.norm.cdf(normals[:, :2])
    assert_independent(chances[:, 0], chances[:, 1])
    assert_independent(chances[::2, 0], chances[1::2, 0])


@pytest.mark.parametrize("df", [1, 2, 3, 10, 100_000])
def test_chi_square_draws_are_chi_square(df):
    draws = draw(chi_square, branches(KEY, np.arange(200_000)), np.array([df]))[:, 0]
    assert_uniform(stats.chi2.cdf(draws, df))
    assert_within_four_se(draws.mean(), df, math.sqrt(2 * df / len(draws)))


def test_draws_made_side_by_side_are_those_made_singly():
    keys = branches(stream(1), np.arange(20_000))  # some 300 need a second try
    draws = np.empty(len(keys))
    fill_normals(draws, keys, 7)
    assert draws.tolist() == [normal(key, 7) for key in keys]
