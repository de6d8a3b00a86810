import pytest

import regsim as rs


@pytest.fixture
def small():
    sizes = {"designs.fixed.n": 12, "designs.target.max_n": 24, "endpoint.alternative": 0.8}
    return rs.read_scenario("mixed", {"rounds": 4} | sizes)


@pytest.fixture
def earlier(small, tmp_path):
    """A folder that holds a result, alone in its parent."""
    rs.run(small, tmp_path / "results" / "earlier")
    return tmp_path / "results" / "earlier"
