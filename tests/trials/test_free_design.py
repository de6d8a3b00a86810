"""The free design stops where it is best for the sponsor."""

from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from trials.oracles import approval_and_size, endings, exact_ratio, sequence_chance

import regsim as rs
from regsim.trials.evaluation import characteristics
from regsim.trials.sponsor_type import SponsorType
from regsim.trials.trial import Trial

HYPOTHESES = [("3/7", "6/7"), ("3/5", "3/10"), ("1/2", {"prior": "beta", "a": 1, "b": 2})]
SPONSOR_TYPES = {
    "selfish": ("1/5", 1, 1, 0),
    "selfish, paying for patients": ("1/2", 1, 1, "-1/70"),
    "humanitarian": ("1/5", 1, -2, 0),
    "humanitarian, paying for patients": ("2/5", 1, -9, "-1/300"),
    "sure of the drug": (1, 1, 1, "-1/70"),
}

pytestmark = [
    pytest.mark.parametrize(("null", "alternative"), HYPOTHESES, ids=str),
    pytest.mark.parametrize("sponsor_type", SPONSOR_TYPES.values(), ids=SPONSOR_TYPES),
]


def payoff(sponsor_type, useless, working):
    """The sponsor's expected payoff, from each hypothesis's (approval, expected size)."""
    belief, true_approval, false_approval, patient = map(Fraction, sponsor_type)
    if_working = true_approval * working[0] + patient * working[1]
    return belief * if_working + (1 - belief) * (false_approval * useless[0] + patient * useless[1])


def free_trial(null, alternative, max_n, threshold, sponsor_type):
    """Under the null and the alternative: the approval chance and the expected size."""
    endpoint = rs.Binary(null=null, alternative=alternative, better="either")
    trial = Trial(endpoint, rs.Free(max_n=max_n))
    region = trial.region(float(threshold))
    belief, true_approval, false_approval, patient = (float(Fraction(x)) for x in sponsor_type)
    sponsor = SponsorType((), (1 - belief, belief), (false_approval, true_approval), patient)
    boundary = trial.boundary(region, sponsor=sponsor)
    result = characteristics(trial, [endpoint.null, endpoint.alternative], boundary, region)
    return np.column_stack([result.approval, result.expected_n])


@pytest.mark.parametrize("threshold", [2, 8])
def test_the_rule_is_that_of_backward_induction_in_fractions(
    null, alternative, sponsor_type, threshold
):
    max_n, ratio = 10, exact_ratio(null, alternative)

    @cache
    def stopping(n, s):
        """The payoff of stopping after one sequence, weighted by that sequence's chance."""
        chances = (sequence_chance(truth, n, s) for truth in (null, alternative))
        return payoff(sponsor_type, *((c * (ratio(n, s) >= threshold), c * n) for c in chances))

    @cache
    def best(n, s):
        if n == max_n:
            return stopping(n, s)
        return max(stopping(n, s), best(n + 1, s) + best(n + 1, s + 1))

    ends = endings(max_n, lambda n, s: stopping(n, s) == best(n, s))
    expected = [
        approval_and_size(ends, lambda n, s: ratio(n, s) >= threshold, truth)
        for truth in (null, alternative)
    ]
    assert free_trial(null, alternative, max_n, threshold, sponsor_type) == pytest.approx(
        np.array(expected), abs=1e-12
    )


def test_no_stopping_rule_for_four_patients_pays_more(null, alternative, sponsor_type):
    ratio = exact_ratio(null, alternative)
    states = [(n, s) for n in (1, 2, 3) for s in range(n + 1)]

    def pays(ends):
        return payoff(
            sponsor_type,
            *(
                approval_and_size(ends, lambda *end: ratio(*end) >= 2, t)
                for t in (null, alternative)
            ),
        )

    rules = (dict(zip(states, stops, strict=True)) for stops in product((0, 1), repeat=9))
    distinct = {frozenset(endings(4, lambda *end, r=rule: r[end]).items()) for rule in rules}
    most = max(pays(dict(ends)) for ends in distinct)
    assert payoff(
        sponsor_type, *free_trial(null, alternative, 4, 2, sponsor_type)
    ) == pytest.approx(most)
