import itertools

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.text import Text

import regsim as rs

ROOM, EFFECT = "designs.target.max_n", "endpoint.alternative"
SIZES, RATES = [62, 100, 200], [0.55, 0.65]


def sweep(vary):
    return rs.sweep("mixed", vary, exact=True, workers=1, progress=False)


def key_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.fixture(scope="module")
def points():
    return sweep({ROOM: SIZES[::-1], EFFECT: RATES})


@pytest.fixture(scope="module")
def solutions():
    """By the row and the column of the map."""
    return {
        (row, column): rs.solve(rs.read_scenario("mixed", {ROOM: size, EFFECT: rate}))
        for (row, rate), (column, size) in itertools.product(enumerate(RATES), enumerate(SIZES))
    }


def test_the_map_shows_each_answer_in_its_own_cell(points, solutions):
    panels = rs.plots.gain_map(points, ROOM, EFFECT).axes[:2]
    ban, penalty = (panel.collections[0].get_array() for panel in panels)
    for cell, solved in solutions.items():
        assert ban[cell] == pytest.approx(solved.verdict.ban.value)
        assert penalty[cell] == pytest.approx(solved.verdict.penalty.value)


def test_only_cells_where_the_condition_fails_are_hatched(points, solutions):
    hatching = rs.plots.gain_map(points, ROOM, EFFECT).axes[0].collections[1]
    centres = {tuple(path.vertices[:4].mean(axis=0)[::-1]) for path in hatching.get_paths()}
    fails = {cell for cell, solved in solutions.items() if not solved.paper.condition_holds}
    assert centres == fails
    assert 0 < len(fails) < len(solutions)


def test_a_mechanism_has_the_colour_that_the_key_gives_it(points, solutions):
    figure = rs.plots.mechanism_map(points, ROOM, EFFECT)
    key = dict(zip(key_of(figure), figure.legends[0].get_patches(), strict=True))
    mesh = figure.axes[0].collections[0]
    colours = mesh.to_rgba(mesh.get_array())
    assert len(key) > 1
    for cell, solved in solutions.items():
        assert tuple(colours[cell]) == key[solved.verdict.mechanism].get_facecolor()


def test_varied_tables_are_named_by_what_sets_them_apart():
    tables = [{"min_n": 10, "futility": 0.01, "max_n": size} for size in (90, 80)]
    figure = rs.plots.utilities(sweep({"designs.target": tables}), "designs.target")
    labels = [label.get_text() for label in figure.axes[0].get_xticklabels()]
    assert labels == ["max_n: 90", "max_n: 80"]


def test_history_stacks_the_shares_and_draws_a_ban():
    run = rs.run(rs.read_scenario("shopping", {"rounds": 3}), progress=False)
    _, used, announced = rs.plots.history(run).axes
    shares = [area.get_data().values - area.get_data().baseline for area in used.patches]
    trials = run.rounds.trials.to_numpy().reshape(3, 4)
    np.testing.assert_allclose(np.transpose(shares), trials / 100)
    heights = [line.get_data().values[0] for line in announced.patches[:4]]
    assert heights[0] == heights[2] == heights[3] == 8 < heights[1] < announced.get_ylim()[1]


@pytest.mark.filterwarnings("error")  # matplotlib warns when text leaves the panels no room
@pytest.mark.parametrize("name", ["_a $\\oops$", "long " * 39 + "name"])
def test_a_name_is_drawn_as_it_is_written(name):
    designs = {"fixed": {"n": 20}, name: {"kind": "target", "max_n": 30}}
    changes = {"rounds": 3, "designs": designs, "readers.0.name": name}
    scenario = rs.read_scenario("mixed", changes)
    run = rs.run(scenario, progress=False)
    for figure in (
        rs.plots.history(run),
        rs.plots.calibration(run.calibration),
        rs.plots.boundaries(rs.design(scenario)),
        rs.plots.penalty(rs.penalty_curve(scenario)),
        rs.plots.evidence(rs.assess({"n": 20, "successes": 15}, scenario=scenario)),
    ):
        rs.plots.image(figure, "png")
        named = [text for text in figure.findobj(Text) if name[:9] in text.get_text()]
        assert named
        assert not any(text.get_parse_math() for text in named)


def test_the_style_does_not_leak(points):
    with mpl.rc_context({"axes.spines.top": True, "text.parse_math": True}):
        rs.plots.image(rs.plots.gains(points, ROOM), "svg")
        assert mpl.rcParams["axes.spines.top"]
        assert mpl.rcParams["text.parse_math"]


def test_a_sweep_draws_the_scenarios_own_policy():
    points = sweep({"regulators.0.policy": [{"fixed": 8, "target": 20}], ROOM: SIZES})
    assert key_of(rs.plots.utilities(points, ROOM))[-1] == "own"


def test_nothing_to_draw_is_refused_by_name(points):
    with pytest.raises(rs.InputError, match=ROOM):
        rs.plots.gains(points, "max_n")
    with pytest.raises(rs.InputError, match="no readers"):
        rs.plots.calibration(rs.run(rs.read_scenario("mixed").but(readers=[])).calibration)
