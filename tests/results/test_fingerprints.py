"""A kind's fingerprint follows what its code does, and nothing else."""

import sys
from types import ModuleType

import pytest

import regsim as rs
from regsim.results.fingerprints import kind_fingerprint

NOTEBOOK = """
import functools, math, numba, numpy as np, regsim as rs

DREAD, WEIGHTS, UNUSED = {"harm": 1.5}, np.array([1, 2]), 10

class Mood:
    def __init__(self):
        self.gloom = 0.25

MOOD = Mood()

@functools.cache
def helper(x, power=2):
    return helper(x - 1) if x > 5 else math.sqrt(x) ** power

@numba.njit
def compiled(x):
    return x + 3

class _Base(rs.Sponsor):
    @property
    def hope(self):
        return 4

class Wary(_Base):
    def payoff(self, stakes):
        harm = sum(DREAD[key] for key in ["harm"] if key in {"harm", "loss"}) * WEIGHTS[0]
        return rs.Payoff(self.hope + helper(1) + compiled(1), -harm - MOOD.gloom)
"""


@pytest.fixture
def fingerprint(monkeypatch):
    monkeypatch.setattr(rs.Sponsor, "kinds", dict(rs.Sponsor.kinds))

    def fingerprint(source, use=False):
        monkeypatch.setitem(sys.modules, "notebook", module := ModuleType("notebook"))
        exec(source, vars(module))
        if use:
            module.Wary(count=2).model_dump()
            module.helper(7)
        return kind_fingerprint(module.Wary)

    return fingerprint


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-harm", "harm"),
        ("1.5", "2.5"),
        ("[1, 2]", "[2, 2]"),
        ("0.25", "0.5"),
        ("sqrt", "log"),
        ("power=2", "power=3"),
        ("x + 3", "x - 3"),
        ("return 4", "return 5"),
        ("_Base(rs.Sponsor)", "_Base(rs.Selfish)"),
    ],
)
def test_an_edit_changes_it(fingerprint, old, new):
    assert fingerprint(NOTEBOOK.replace(old, new)) != fingerprint(NOTEBOOK)


def test_comments_other_code_and_use_do_not(fingerprint):
    edited = "# A comment\n" + NOTEBOOK.replace(", 10", ", 11")
    assert fingerprint(edited, use=True) == fingerprint(NOTEBOOK)
