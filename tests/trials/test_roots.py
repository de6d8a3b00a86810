"""Roots of many functions at once."""

import numpy as np
import pytest

from regsim.trials.roots import roots


@pytest.mark.parametrize(("one", "other"), [(0.0, 10.0), (10.0, 0.0)])
def test_flat_and_steep_functions_and_a_root_at_an_end(one, other):
    powers, answers = np.array([1, 2, 2, 9, 0.3, 3]), np.array([4, 1e-5, 10, 0.5, 2, 0])

    def excess(x):
        return x**powers - answers**powers

    ends = np.array([[one] * 6, [other] * 6])
    found = roots(excess, ends, excess(ends))
    assert found == pytest.approx(answers, abs=2e-12)
