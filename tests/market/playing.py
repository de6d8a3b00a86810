"""Shorthand for playing a bundled scenario with some keys changed."""

from functools import cache

from trials.oracles import assert_within_four_se

import regsim as rs


def run(name, changes=None):
    return rs.run(rs.read_scenario(name, changes), progress=False)


played = cache(run)


def assert_mean(values, expected):
    assert_within_four_se(values.mean(), expected, values.sem())


def target_share(trials, after):
    """The share of target trials among the selfish sponsors', in the rounds after one."""
    late = trials[(trials["round"] > after) & (trials.sponsor_kind == "selfish")]
    return (late.design == "target").mean()


def stepped(market, rounds):
    for _ in range(rounds):
        market.step()
    return market
