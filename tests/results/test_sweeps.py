import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from results.children import contents

import regsim as rs
from regsim.api import sweeps
from regsim.results import grid, workers

POLICIES = ["naive", "ban", "uniform", "optimal"]


@pytest.fixture
def fussy(small, monkeypatch):
    """A scenario whose sponsors' code fails at a loss ratio of 3."""
    monkeypatch.setattr(rs.Sponsor, "kinds", dict(rs.Sponsor.kinds))

    class Fussy(rs.Selfish):
        def payoff(self, stakes):
            return rs.Payoff(1, 1 / abs(stakes.loss_ratio - 3))

    return small.but(sponsors=[Fussy(count=5)])


@pytest.fixture
def worked(monkeypatch):
    """The loss ratios that this process has worked on. Ctrl-C comes at the first 7."""
    seen, real = [], workers.point_rows

    def watched(scenario, exact):
        seen.append(scenario.stakes.loss_ratio)
        if seen[-1] == 7 and seen.count(7) == 1:
            raise KeyboardInterrupt
        return real(scenario, exact)

    monkeypatch.setattr(workers, "point_rows", watched)
    return seen


def test_an_exact_sweep_solves_each_point(small):
    vary = {"stakes.loss_ratio": [1, 2.5], "designs.target.max_n": np.array([15, 20, 30])}
    table = rs.sweep(small, vary, exact=True)
    assert list(table)[:6] == ["point", *vary, "replicate", "policy", "utility"]
    assert table["designs.target.max_n"][::4].tolist() == [15, 20, 30] * 2
    for values, rows in table.groupby(list(vary)):
        solved = rs.solve(rs.read_scenario(small, dict(zip(vary, map(float, values), strict=True))))
        assert rows.policy.tolist() == POLICIES
        assert rows.utility.tolist() == [solved.policies[name].utility for name in POLICIES]
        assert rows.gain.iloc[1] == solved.verdict.ban.value
        assert rows["threshold.target"].iloc[3] == solved.policies["optimal"].thresholds["target"]
        assert set(rows.condition_holds) == {solved.paper.condition_holds}


def test_seeds_differ_across_replicates_and_are_shared_across_points(small):
    table = rs.sweep(small, {"designs.target.max_n": [20, 30]}, replicates=3)
    by = {"index": "replicate", "columns": "designs.target.max_n"}
    # Under the ban nobody uses the target design, so the same patients give the same results.
    ban = table[table.policy == "ban"].pivot(**by, values="power")
    assert ban[20].tolist() == ban[30].tolist()
    naive = table[table.policy == "naive"].pivot(**by, values="patients")
    assert naive.index.tolist() == [1, 2, 3]
    assert naive[20].nunique() == 3


def test_the_first_replicate_repeats_compare_and_the_pool_agrees_with_the_solution(small):
    table = rs.sweep(small, {"stakes.loss_ratio": [2]}, replicates=12, workers=1)
    compared, (pool,) = rs.compare(small), rs.pooled(table).to_dict("records")
    assert table.utility[:4].tolist() == compared.simulated.tolist()
    for policy in POLICIES:
        assert abs(pool[policy] - compared.exact[policy]) < 4 * pool[f"{policy}_se"]
        errors = table[table.policy == policy].utility_se
        assert pool[f"{policy}_se"] == pytest.approx(math.hypot(*errors) / 12)


def test_the_pool_keeps_the_informed_policy():
    table = rs.sweep("wrong-control", {"seed": [1]}, exact=True)
    informed = rs.solve("wrong-control").policies["informed"]
    assert rs.pooled(table).informed.tolist() == [informed.true_utility]


def test_any_key_can_vary(small):
    policies = ["ban", {"fixed": 8, "target": math.inf}]
    vary = {"endpoint.null": ["3/7", Fraction(1, 2)], "regulators.0.policy": policies}
    table = rs.sweep(small, vary, exact=True)
    assert table["endpoint.null"].unique().tolist() == [3 / 7, 0.5]
    own, ban = (table[table.policy == name] for name in ("own", "ban"))
    assert set(own["regulators.0.policy"]) == {'{"fixed": 8, "target": "inf"}'}
    assert own.utility.tolist() == ban.utility[1::2].tolist()


def test_a_varied_kind_brings_its_own_defaults(small, monkeypatch):
    leans = []
    monkeypatch.setattr(
        workers, "point_rows", lambda s, _: leans.append(s.sponsors[0].lean) or [{}]
    )
    rs.sweep(small, {"sponsors.0.kind": ["selfish", "humanitarian"]}, exact=True)
    assert leans == [rs.Selfish().lean, rs.Humanitarian().lean] == [1, 0]


def test_every_point_is_checked_before_any_runs(small, worked, tmp_path):
    with pytest.raises(rs.InputError, match=r"at endpoint\.null = 0\.8: endpoint: null and alt"):
        rs.sweep(small, {"endpoint.null": [0.4, 0.5, 0.8]}, out=tmp_path / "out")
    assert worked == []
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        ({}, {}, "at least one scenario key"),
        ({"seed": []}, {}, "seed has no values"),
        ({"seed": 3}, {}, "seed needs a list"),
        ({3: [1]}, {}, "a key is text"),
        ({"stakes.los_ratio": [1]}, {}, "did you mean 'loss_ratio'"),
        ({"stakes.loss_ratio": [math.nan]}, {}, "stakes.loss_ratio: must be a number"),
        ({"seed": [1]}, {"replicates": 0}, "replicates: should be greater"),
        ({"seed": [1]}, {"replicates": 2, "exact": True}, "nothing to replicate"),
        ({"seed": [1]}, {"workers": 0}, "workers: should be greater"),
        ({"seed": [1]}, {"workers": 2, "scheduler": "unused"}, "not both"),
    ],
)
def test_bad_requests_are_refused(small, vary, options, message):
    with pytest.raises(rs.InputError, match=message):
        rs.sweep(small, vary, **options)


@pytest.mark.parametrize("ratios", [[3, 1, 4], [3]])
def test_a_failed_point_is_recorded_and_the_rest_go_on(ratios, fussy, tmp_path):
    table = rs.sweep(fussy, {"stakes.loss_ratio": ratios}, exact=True, out=tmp_path / "out")
    failed, rest = table.iloc[0], table[1:]
    assert failed.error.startswith("ZeroDivisionError")
    assert math.isnan(failed.utility)
    assert rest.utility.count() == rest.error.isna().sum() == 4 * (len(ratios) - 1)
    finding = rs.load(tmp_path / "out").findings[-1]
    assert "1 point failed" in finding
    assert "stakes.loss_ratio = 3: ZeroDivisionError" in finding


def test_only_the_same_sweep_resumes(small, worked, tmp_path):
    def sweep(scenario=small, ratios=(5, 6, 7, 8), **options):
        return rs.sweep(scenario, {"stakes.loss_ratio": ratios}, out=tmp_path / "out", **options)

    with pytest.raises(KeyboardInterrupt):
        sweep()
    with pytest.raises(rs.InputError, match="unfinished sweep; run the same sweep again"):
        rs.load(tmp_path / "out")
    with pytest.raises(rs.InputError, match="already holds an unfinished sweep"):
        rs.run(small, tmp_path / "out")
    others = {"ratios": (5, 6)}, {"exact": True}, {"replicates": 2}, {"scenario": small.but(seed=2)}
    for other in others:
        with pytest.raises(rs.InputError, match="holds a different sweep"):
            sweep(**other)
    table = sweep(workers=1)
    assert_frame_equal(sweep(), table)
    assert worked == [5, 6, 7, 7, 8]
    assert_frame_equal(table, rs.sweep(small, {"stakes.loss_ratio": [5, 6, 7, 8]}))


def test_ctrl_c_inside_a_kernel_is_not_a_failed_point(small, monkeypatch):
    def kernel(*_):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr("regsim.results.points.outcomes", kernel)
    with pytest.raises(KeyboardInterrupt):
        rs.sweep(small, {"seed": [1]}, exact=True)


def test_force_starts_a_different_sweep_afresh(small, worked, earlier):
    before = contents(earlier)
    with pytest.raises(KeyboardInterrupt):
        rs.sweep(small, {"stakes.loss_ratio": [6, 7]}, out=earlier, force=True)
    assert contents(earlier).items() >= before.items()
    table = rs.sweep(small, {"stakes.loss_ratio": [1, 2]}, out=earlier, force=True)
    assert worked == [6, 7, 1, 2]
    assert_frame_equal(table, rs.sweep(small, {"stakes.loss_ratio": [1, 2]}))


@pytest.fixture
def interrupted(small, worked, tmp_path):
    """The call of a sweep that was stopped after two of its three points."""

    def sweep(scenario=small, **options):
        vary = {"stakes.loss_ratio": [5, 6, 7]}
        return rs.sweep(scenario, vary, exact=True, out=tmp_path / "out", **options)

    with pytest.raises(KeyboardInterrupt):
        sweep()
    worked.clear()
    worked.append(7)
    return sweep


def test_force_keeps_no_row_of_the_same_sweep(interrupted, worked):
    interrupted(force=True)
    assert worked[1:] == [5, 6, 7]


def test_force_replaces_a_damaged_journal(interrupted, tmp_path):
    (tmp_path / "out" / "unfinished-sweep.sqlite").write_bytes(b"spoilt" * 1000)
    with pytest.raises(rs.InputError, match="is damaged; use --force"):
        interrupted()
    assert len(interrupted(force=True)) == 12


def test_another_regsim_neither_resumes_nor_repeats_a_sweep(interrupted, monkeypatch):
    def refused(message):
        with monkeypatch.context() as patch:
            patch.setattr(sweeps, "regsim_fingerprint", lambda: "another")
            with pytest.raises(rs.InputError, match=message):
                interrupted()

    refused("the code of regsim has changed")
    interrupted()
    refused("already holds a result")


def test_an_edited_kind_does_not_resume(small, worked, tmp_path, monkeypatch):
    monkeypatch.setattr(rs.Sponsor, "kinds", dict(rs.Sponsor.kinds))

    def sweep(dread):
        class Wary(rs.Sponsor):
            def payoff(self, stakes):
                return rs.Payoff(1, -dread)

        vary = {"stakes.loss_ratio": [6, 7]}
        return rs.sweep(small.but(sponsors=[Wary()]), vary, exact=True, out=tmp_path / "out")

    with pytest.raises(KeyboardInterrupt):
        sweep(1)
    with pytest.raises(rs.InputError, match="the code of the kind 'wary' has changed"):
        sweep(2)
    sweep(1)
    assert worked == [6, 7, 7]


def test_nothing_else_writes_where_a_sweep_is_running(small, tmp_path, monkeypatch):
    out, real, tried = tmp_path / "out", workers.point_rows, []

    def intruding(scenario, exact):
        for write in (
            rs.run,
            lambda s, out, force: rs.sweep(s, {"seed": [1]}, out=out, force=True),
        ):
            with pytest.raises(rs.InputError, match="another run or sweep is writing"):
                write(small, out, force=True)
            tried.append(write)
        return real(scenario, exact)

    monkeypatch.setattr(workers, "point_rows", intruding)
    assert len(rs.sweep(small, {"seed": [1]}, exact=True, out=out)) == 4
    assert len(tried) == 2


@pytest.mark.parametrize(
    ("vary", "most"),
    [
        ({"seed": range(300), "rounds": [*range(1, 300), 10**8]}, 4),
        ({"sponsors.0.count": range(1, 10**5, 500), "rounds": range(1, 21_000, 100)}, 4),
        ({"rounds": [*range(1, 5000), 10**8, 5]}, 3),
        ({"seed": range(300), "sponsors.0.kind": ["selfish"] * 150 + ["?", "selfish"]}, 500),
    ],
)
def test_a_faulty_point_is_found_without_checking_all_before_it(small, vary, most, monkeypatch):
    checked, real = [], grid.Grid.scenario
    monkeypatch.setattr(
        grid.Grid, "scenario", lambda *task, check: checked.append(task) or real(*task, check)
    )
    with pytest.raises(rs.InputError, match=r"^at "):
        rs.sweep(small, vary)
    assert len(checked) <= most


def test_memory_does_not_grow_while_ten_thousand_points_run(small, monkeypatch):

    blocks, rows = [], workers.point_rows(small, True)

    def quick(scenario, exact):
        if scenario.seed in (1000, 9999):
            blocks.append(sys.getallocatedblocks())
        return [dict(row, utility=scenario.seed / 7) for row in rows]

    monkeypatch.setattr(workers, "point_rows", quick)
    table = rs.sweep(small, {"seed": range(10_000)}, exact=True, workers=1, progress=False)
    assert table.utility.tolist() == (table.seed / 7).tolist()
    assert len(table) == 40_000
    assert blocks[1] - blocks[0] < 9000, "something is kept for every point"


def test_a_stored_sweep_never_stands_in_for_a_users_own_kind(fussy, tmp_path):
    rs.sweep(fussy, {"seed": [1]}, exact=True, out=tmp_path / "out")
    with pytest.raises(rs.InputError, match="already holds a result"):
        rs.sweep(fussy, {"seed": [1]}, exact=True, out=tmp_path / "out")
