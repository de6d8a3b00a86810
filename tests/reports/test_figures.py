import itertools

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.text import Text

import regsim as rs
from regsim import palette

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


def hatched(hatching):
    return {
        (row, column)
        for (row, rate), (column, size) in itertools.product(enumerate(RATES), enumerate(SIZES))
        if any(path.contains_point((size, rate)) for path in hatching.get_paths())
    }


def test_a_third_key_is_never_averaged_over(solutions):
    points = sweep({"stakes.loss_ratio": [9, 2], ROOM: SIZES, EFFECT: RATES})
    panel = rs.plots.gain_map(points, ROOM, EFFECT).axes[2]
    assert panel.get_title("left") == "ban − naive\nstakes.loss_ratio = 2"
    shading, hatching = panel.collections
    for cell, solved in solutions.items():
        assert shading.get_array()[cell] == pytest.approx(solved.verdict.ban.value)
        assert (cell in hatched(hatching)) != solved.paper.condition_holds
    naive = rs.plots.utilities(points, ROOM).axes[3].lines[0]
    assert naive.get_xdata().tolist() == SIZES  # uneven values keep their distances
    expected = [solutions[1, column].policies["naive"].utility for column in range(3)]
    assert naive.get_ydata() == pytest.approx(expected)


def test_a_failed_point_is_marked_where_it_is(monkeypatch):
    def payoff(self, stakes):
        return rs.Payoff(1, 1 / (stakes.loss_ratio - 3))

    monkeypatch.setattr(rs.Selfish, "payoff", payoff)
    figure = rs.plots.utilities(sweep({"stakes.loss_ratio": [3, 4, 5]}), "stakes.loss_ratio")
    naive, *_, failed = figure.axes[0].lines
    assert np.isnan(naive.get_ydata()).tolist() == [True, False, False]
    assert failed.get_xdata().tolist() == [3]
    assert key_of(figure)[-1].startswith("failed")


def test_schedules_add_what_knowing_the_design_is_worth():
    small = {"schedules": True, "designs.fixed.n": 6, "designs.target.max_n": 12, EFFECT: 0.8}
    scenario = rs.read_scenario("mixed", small)
    points = rs.sweep(scenario, {ROOM: [10, 12]}, exact=True, workers=1, progress=False)
    panel, policies = rs.plots.gains(points, ROOM).axes[2], rs.solve(scenario).policies
    assert panel.get_title("left") == "tailored − blind"
    worth = policies["tailored"].utility - policies["blind"].utility
    assert panel.lines[1].get_ydata()[1] == pytest.approx(worth)


def test_four_designs_schedules_fill_two_rows():
    designs = {f"n = {n}": {"kind": "fixed", "n": n} for n in (3, 4, 5, 6)}
    solution = rs.solve(rs.read_scenario("paper", {"schedules": True, "designs": designs}))
    panels = rs.plots.schedules(solution).axes
    assert [panel.get_title("left") for panel in panels] == list(designs)
    assert panels[0].get_gridspec().get_geometry() == (2, 2)


def test_a_boundary_is_not_joined_between_looks():
    (protocol,) = rs.design("boundaries")
    lines = rs.plots.boundaries([protocol]).axes[0].lines
    (marks,) = (line for line in lines if np.array_equal(line.get_ydata(), protocol.critical))
    assert marks.get_linestyle() == "None"


def test_designs_share_no_colour_with_each_other_or_with_outcomes():
    colours = set(rs.plots.design_colours(f"design {i}" for i in range(20)).values())
    assert len(colours) == 20
    assert not colours & {palette.GREEN, palette.VERMILION, palette.PURPLE, palette.FAINT}
    assert len(set(palette.policy_colours(f"policy {i}" for i in range(50)).values())) == 50


def test_the_spread_of_effects_counts_each_drug_once():
    changes = {"rounds": 5, "regulators.0.policy": "two-trials"}
    run = rs.run(rs.read_scenario("phase-three", changes), progress=False)
    tried, approved = (area.get_data() for area in rs.plots.effects(run.trials).axes[0].patches)
    shown = run.trials[run.trials.effect.between(*tried.edges[[0, -1]])]
    assert tried.values.sum() == shown.drug.nunique() < len(shown)
    assert approved.values.sum() == shown.approved.sum() > 0
    *_, no_trial = rs.plots.choices(run.choices, run.scenario["designs"]).axes[0].patches
    assert no_trial.get_width() == pytest.approx(1 - run.trials.drug.nunique() / 500)


def test_only_cells_where_the_condition_fails_are_hatched(points, solutions):
    hatching = rs.plots.gain_map(points, ROOM, EFFECT).axes[0].collections[1]
    fails = {cell for cell, solved in solutions.items() if not solved.paper.condition_holds}
    assert hatched(hatching) == fails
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


def test_the_plot_of_firms_shows_each_groups_number_capital_and_turnover():
    result = rs.run(rs.read_scenario("selection", {"rounds": 6}), progress=False)
    figure, selfish = rs.plots.firms(result), result.firms.query("group == 'selfish'")
    number, capital, turnover = (panel.lines[0].get_ydata() for panel in figure.axes)
    assert key_of(figure) == ["selfish", "humanitarian"]
    assert np.array_equal(number, selfish.firms)
    assert np.allclose(number * capital, selfish.capital)
    assert turnover[-1] == selfish.entries.sum()
