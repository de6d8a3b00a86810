import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from results.children import contents

import regsim as rs
from regsim.results.sinks import FolderSink
from regsim.views.results import result_view

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"
COLUMNS = {
    "trials": "round drug sponsor sponsor_kind regulator design effective n estimate log_lr "
    "threshold approved regulator_utility attempt published",
    "rounds": "round regulator design announced trials approvals false_approvals patients "
    "regulator_utility",
    "readings": "round drug reader reader_kind design effective belief convinced",
}
WRITERS = {
    "run": rs.run,
    "compare": rs.compare,
    "sweep": lambda scenario, out, **more: rs.sweep(scenario, {"seed": [1]}, out=out, **more),
}
every_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def edit_manifest(folder, **changes):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | changes))


def test_pandas_and_load_read_what_a_run_holds_in_memory(small, tmp_path):
    long = small.but(rounds=260)  # written in more than one stretch
    rs.run(long, tmp_path / "new" / "out")
    kept, loaded = rs.run(long), rs.load(tmp_path / "new" / "out")
    assert loaded.tables == kept.tables
    assert loaded.findings == kept.findings
    for name in kept.tables:
        assert_frame_equal(getattr(loaded, name), getattr(kept, name))
    for name, columns in COLUMNS.items():
        table = pd.read_parquet(tmp_path / "new" / "out" / f"{name}.parquet")
        assert set(columns.split()) <= set(table)
        assert_frame_equal(table, getattr(kept, name))
    assert len(loaded.trials) == 260 * 100


def test_the_stored_scenario_repeats_the_run(small, tmp_path):
    banning = rs.read_scenario(small, {"regulators.0.policy": {"fixed": 8, "target": "inf"}})
    first = rs.run(banning, tmp_path / "out")
    stored = json.loads((tmp_path / "out" / "manifest.json").read_bytes())["scenario"]
    assert stored["regulators"][0]["policy"] == {"fixed": 8, "target": "inf"}
    assert_frame_equal(rs.run(stored).trials, first.trials)


def test_a_saved_comparison_adds_up_from_its_own_log(small, tmp_path):
    table = rs.compare(small, tmp_path / "out")
    loaded = rs.load(tmp_path / "out")
    assert_frame_equal(table, rs.compare(small))
    assert_frame_equal(table, loaded.comparison)
    utility = loaded.trials.pivot(index="drug", columns="policy", values="regulator_utility")
    for policy, row in table.iterrows():
        gain = utility[policy] - utility["naive"]
        assert (row.simulated, row.se) == pytest.approx(
            (utility[policy].mean(), utility[policy].sem())
        )
        assert (row.gain, row.gain_se) == pytest.approx((gain.mean(), gain.sem()))


def test_exact_is_empty_where_the_scenario_goes_beyond_the_solution(small):
    table = rs.compare(rs.read_scenario(small, {"sponsors.0.attempts": 2}))
    assert table.exact.isna().all()
    assert table.simulated.notna().all()


def test_a_result_opens_without_the_kind_that_made_it(small, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(rs.Sponsor, "kinds", dict(rs.Sponsor.kinds))

        class Timid(rs.Selfish):
            nerve: float = 0.5

        rs.run(small.but(sponsors=[Timid(count=3)]), tmp_path / "out")
    loaded = rs.load(tmp_path / "out")
    assert set(loaded.trials.sponsor_kind) == {"timid"}
    assert loaded.scenario["sponsors"][0]["nerve"] == 0.5
    assert result_view(loaded)[-1].sentences == loaded.findings
    with pytest.raises(rs.InputError, match="unknown kind 'timid'"):
        rs.run(loaded.scenario)


@every_writer
def test_only_force_replaces_a_result(write, small, earlier):
    before = contents(earlier.parent)
    with pytest.raises(rs.InputError, match="already holds a result; use --force"):
        write(small.but(title="second"), earlier)
    assert contents(earlier.parent) == before
    write(small.but(title="second"), earlier, force=True)
    loaded = rs.load(earlier)
    assert loaded.scenario["title"] == "second"
    files = {"manifest.json", *(f"{name}.parquet" for name in loaded.tables)}
    assert set(contents(earlier)) == files
    assert list(earlier.parent.iterdir()) == [earlier]


@every_writer
@pytest.mark.parametrize("name", ["notes.txt", "mine.parquet", "report.html", "report.html/a.txt"])
def test_force_spares_what_a_user_put_in_a_result(write, name, small, earlier):
    (earlier / name).parent.mkdir(exist_ok=True)
    (earlier / name).write_text("a year's work")
    before = contents(earlier.parent)
    with pytest.raises(rs.InputError, match="which regsim did not write"):
        write(small, earlier, force=True)
    assert contents(earlier.parent) == before


@every_writer
@pytest.mark.parametrize("name", ["out", "out/trials.parquet", "out/manifest.json"])
def test_force_spares_a_stranger_with_a_familiar_name(write, name, small, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"name": "my web app"}')
    before = contents(tmp_path)
    with pytest.raises(rs.InputError, match=r"is a file|did not write"):
        write(small, tmp_path / "out", force=True)
    assert contents(tmp_path) == before


def test_force_replaces_regsims_own_report(small, earlier):
    rs.sweep(small, {"seed": [1, 2]}, exact=True, out=earlier, force=True)
    page = rs.report(earlier)
    rs.run(small, earlier, force=True)
    assert not page.exists()


def test_a_file_added_during_the_run_is_spared(small, earlier, monkeypatch):
    monkeypatch.setattr(rs.Reader, "kinds", dict(rs.Reader.kinds))

    class Scribbler(rs.Bayesian):
        def learn(self, literature, effective, memory):
            (earlier / "notes.txt").write_text("just saved")

    with pytest.raises(rs.InputError, match=r"notes\.txt.* kept in .*earlier-2$"):
        rs.run(small.but(readers=[Scribbler()], title="second"), earlier, force=True)
    assert (earlier / "notes.txt").read_text() == "just saved"
    assert rs.load(earlier).scenario["title"] == small.title


@every_writer
def test_a_result_that_finds_its_folder_taken_is_kept(write, small, earlier, monkeypatch):
    out, finish = earlier.with_name("out"), FolderSink.finish
    earlier.with_name("out-2").touch()

    def finish_too_late(sink, manifest):
        shutil.copytree(earlier, out, dirs_exist_ok=True)
        finish(sink, manifest)

    monkeypatch.setattr(FolderSink, "finish", finish_too_late)
    with pytest.raises(rs.InputError, match=r"another result has appeared .* kept in .*out-3$"):
        write(small.but(title="second"), out)
    assert rs.load(out).scenario["title"] == small.title
    assert rs.load(out.with_name("out-3")).scenario["title"] == "second"


@every_writer
def test_a_file_managers_notes_block_nothing(write, small, earlier):
    (empty := earlier.with_name("empty")).mkdir()
    for file in (earlier / ".DS_Store", earlier / "._manifest.json", empty / "Thumbs.db"):
        file.write_bytes(b"icons")
    for folder, force in ((earlier, True), (empty, False)):
        write(small.but(title="second"), folder, force=force)
        assert rs.load(folder).scenario["title"] == "second"


@pytest.mark.parametrize("name", ["loop.html", "loop.html/inside"])
def test_a_loop_of_links_gets_a_message(name, small, earlier, tmp_path):
    (tmp_path / "loop.html").symlink_to("loop.html")
    for write in (*WRITERS.values(), lambda _, out: rs.report(earlier, out)):
        with pytest.raises(rs.InputError, match=r"cannot write .* symbolic links"):
            write(small, tmp_path / name)


def test_the_working_directory_is_never_replaced(small, earlier, monkeypatch):
    monkeypatch.chdir(earlier)
    with pytest.raises(rs.InputError, match="working directory"):
        rs.run(small, ".", force=True)


def test_a_link_to_a_result_stays_a_link(small, earlier, tmp_path):
    (tmp_path / "link").symlink_to(earlier)
    rs.run(small.but(title="second"), tmp_path / "link", force=True)
    assert (tmp_path / "link").is_symlink()
    assert rs.load(earlier).scenario["title"] == "second"


def test_an_open_result_never_shows_the_tables_of_its_replacement(small, earlier):
    first = rs.load(earlier)
    rs.run(small.but(seed=2), earlier, force=True)
    with pytest.raises(rs.InputError, match="has been replaced"):
        _ = first.trials


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda folder: (folder / "manifest.json").unlink(), "is not a result folder"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "is damaged"),
        (lambda folder: edit_manifest(folder, kind="poem"), "manifest.json.kind"),
        (lambda folder: (folder / "rounds.parquet").unlink(), "rounds.parquet is missing"),
        (lambda folder: (folder / "trials.parquet").write_text("PAR1"), "cannot read .*trials"),
    ],
)
def test_a_damaged_folder_is_refused(damage, message, earlier):
    damage(earlier)
    with pytest.raises(rs.InputError, match=message):
        _ = rs.load(earlier).trials


def test_a_newer_format_is_refused_by_name(small, earlier):
    edit_manifest(earlier, format_version=7, regsim_version="9.1", kind="not yet invented")
    for use in (rs.load, lambda folder: rs.run(small, folder, force=True)):
        with pytest.raises(rs.InputError, match=r"format 7, from regsim 9\.1.*upgrade"):
            use(earlier)


@pytest.mark.parametrize("kind", ["run", "comparison", "sweep"])
def test_format_1_can_still_be_shown(kind):
    loaded = rs.load(FORMAT_1 / kind)
    assert (loaded.manifest.format_version, loaded.manifest.kind) == (1, kind)
    assert rs.read_scenario(loaded.scenario).stakes.pw == 8
    first, *_, last = result_view(loaded)
    assert first.rows
    assert last.sentences == loaded.findings != []


@pytest.mark.parametrize("name", ["run", "two-sided"])
def test_format_1_replays_as_it_was_played(name):
    stored = rs.load(FORMAT_1 / name)
    again = rs.run(stored.scenario).trials[stored.trials.columns]
    pd.testing.assert_frame_equal(again, stored.trials, rtol=1e-12)
    if name == "two-sided":
        approved = stored.trials.estimate[stored.trials.approved]
        assert approved.min() < 0.5 < approved.max()


def test_format_1_keeps_its_figures():
    # The utilities of `mixed`, by brute force over every pair of thresholds.
    exact = pytest.approx([0.056621, 0.090809, 0.108157, 0.122092], abs=5e-7)
    assert rs.load(FORMAT_1 / "comparison").comparison.exact.tolist() == exact
    points = rs.load(FORMAT_1 / "sweep").points
    assert points[points["designs.target.max_n"] == 150].utility.tolist() == exact
    run = rs.load(FORMAT_1 / "run")
    assert len(run.trials) == 20
    assert run.trials.regulator_utility.mean() == pytest.approx(run.summary.utility[0])


@pytest.mark.parametrize("kind", ["run", "comparison", "sweep"])
def test_format_2_opens_whole(kind):
    folder = FORMAT_2 / kind
    loaded, stored = rs.load(folder), json.loads((folder / "manifest.json").read_bytes())
    assert (stored["format_version"], stored["kind"]) == (2, kind)
    assert loaded.manifest.model_dump(include=set(stored)) == stored
    assert sorted(loaded.tables) == sorted(file.stem for file in folder.glob("*.parquet"))
    for name in loaded.tables:
        assert len(getattr(loaded, name)) > 0
        assert_frame_equal(getattr(loaded, name), pd.read_parquet(folder / f"{name}.parquet"))
    assert rs.read_scenario(loaded.scenario).stakes.pw == 8
    assert result_view(loaded)[-1].sentences == loaded.findings != []


def test_format_2_replays_as_it_was_played():
    stored = rs.load(FORMAT_2 / "run")
    again = rs.run(stored.scenario)
    assert stored.firms.entries.sum() > 0
    for name in ("trials", "rounds", "readings", "firms"):
        table = getattr(stored, name)
        assert_frame_equal(getattr(again, name)[table.columns], table, rtol=1e-12)
