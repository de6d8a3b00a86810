"""Scenarios for the tests: variations on `mixed`, and small random ones."""

from functools import cache

from hypothesis import settings
from hypothesis import strategies as st

import regsim as rs

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)


@cache
def solved(name):
    """A bundled scenario's, shared between tests because some take seconds."""
    return rs.solve(name, progress=False)


def mixed(changes):
    return rs.read_scenario("mixed", changes)


def table(required, **optional):
    return st.fixed_dictionaries(required, optional=optional)


def one_of(*values):
    return st.sampled_from(values)


RATES = [("3/7", "6/7"), ("1/3", "2/3"), ("2/3", "1/3"), ("1/2", "4/5"), ("3/10", "1/20")]
RATES += [("1/2", "13/20"), ("1/10", "1/2"), ("6/7", "3/7")]
sizes = st.integers(4, 9)
DESIGNS = {
    "fixed": table({"n": st.integers(1, 12)}),
    "target": table(
        {"max_n": sizes}, min_n=st.integers(1, 4), futility=one_of(0.25, 0.5), stop_at=one_of(2, 8)
    ),
    "free": table({"max_n": sizes}),
    "inverse": table({"max_n": sizes, "successes": st.integers(1, 4)}),
}
MENUS = [("fixed", "target")] * 3 + [("target", "fixed"), ("fixed", "free"), ("target", "free")]
MENUS += [("inverse", "target"), ("target",), ("free",)]


@st.composite
def small_scenarios(draw, menus=tuple(MENUS)):
    """Binary scenarios that brute force can solve. The first sponsor may use every design."""
    names, (null, alternative) = draw(one_of(*menus)), draw(one_of(*RATES))
    who = {"kind": one_of("selfish", "humanitarian"), "count": st.integers(1, 5)}
    habits = {
        "patient_cost": one_of(0.003, 0.021),
        "trial_cost": one_of(0.013, 0.11),
        "pilot": st.integers(1, 3),
    }
    confined = table(who, designs=st.lists(one_of(*names), min_size=1, unique=True), **habits)
    stakes = table(
        {"prior_effective": one_of("1/5", "1/3", "1/2", "4/5"), "loss_ratio": one_of(2, 1, 4, 0.5)},
        patient_cost=one_of(0.001, 0.017),
        max_alpha=one_of(0.025, 0.125, 0.3),
    )
    truth = table({}, effective=one_of(0.4, 0.7), ineffective=one_of(0.35, 0.55), share=one_of(0.3))
    return {
        "endpoint": {"kind": "binary", "null": null, "alternative": alternative},
        "stakes": draw(stakes),
        "designs": {name: draw(DESIGNS[name]) for name in names},
        "sponsors": [draw(table(who, **habits)), *draw(st.lists(confined, max_size=2))],
    } | draw(table({}, truth=truth))
