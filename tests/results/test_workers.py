"""Sweeps in other processes: local ones, and a Dask cluster on loopback."""

import json
import os
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from results.children import finished, posix_only, started, wait_until

import regsim as rs
from regsim.results import executors, workers
from regsim.results.journal import Journal

pytestmark = posix_only

# A user's script, with a kind of its own and no `__main__` guard.
KIND = """
import regsim as rs

class Wary(rs.Sponsor):
    dread: float = 1.0

    def payoff(self, stakes):
        return rs.Payoff(1, -1 / self.dread)

sizes = {"designs.fixed.n": 12, "designs.target.max_n": 24, "endpoint.alternative": 0.8}
scenario = rs.read_scenario("mixed", {"rounds": 3, "sponsors.0": Wary(count=20)} | sizes)
vary = {"sponsors.0.dread": [0.1, 0, 5], "designs.target.max_n": [20, 30]}
"""
SAVE = """
for name, where in {places}.items():
    rs.sweep(scenario, vary, exact=True, out=f"exact-{{name}}", **where)
    rs.sweep(scenario, vary, replicates=2, out=f"played-{{name}}", **where)
"""


class Cluster:
    """A real scheduler and its workers, which share no folder with the user."""

    def __init__(self, folder, stack, **options):
        self._folder, self._stack = folder, stack
        file = Path(tempfile.mkdtemp(dir=folder)) / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", "--scheduler-file", file, **options)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), self.scheduler)
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, **options):
        own = "--no-nanny", "--nthreads=2", "--local-directory", tempfile.mkdtemp(dir=self._folder)
        return self._start("worker", self.address, *own, **options)

    def _start(self, role, *arguments, **options):
        local = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *local]
        return self._stack.enter_context(started(command, **options))


@pytest.fixture
def new_cluster(tmp_path):
    pytest.importorskip("distributed")
    with ExitStack() as stack:
        yield partial(Cluster, tmp_path, stack)


@pytest.fixture
def scheduler(new_cluster):
    cluster = new_cluster()
    cluster.add_worker()
    cluster.add_worker()
    return cluster.address


def test_the_table_is_the_same_wherever_a_script_runs_it(scheduler, tmp_path):
    places = {"one": {"workers": 1}, "two": {"workers": 2}, "dask": {"scheduler": scheduler}}
    (tmp_path / "script.py").write_text(KIND + SAVE.format(places=places))
    ended = finished([sys.executable, "script.py"], cwd=tmp_path)
    assert ended.returncode == 0, ended.stderr
    for mode in ("exact", "played"):
        one, two, dask = (
            pd.read_parquet(tmp_path / f"{mode}-{p}" / "points.parquet") for p in places
        )
        assert_frame_equal(one, two, check_exact=True)
        assert_frame_equal(one, dask, check_exact=True)
        assert one.error.notna().tolist() == (one["sponsors.0.dread"] == 0).tolist()
        assert one[one.policy == "naive"].utility.nunique() > 1


def test_a_notebook_shares_its_own_kind_with_workers(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    check = """
two, one = (rs.sweep(scenario, vary, exact=True, workers=n, progress=False) for n in (2, 1))
print(two.equals(one), two.utility.count())
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in (KIND, check)])
    nbclient.execute(notebook, cwd=tmp_path)
    assert [output.text for output in notebook.cells[1].outputs] == ["True 16\n"]


# Each point signs a register as it starts. The later ones wait while the file `hold` exists.
HELD = """
import sys, time
from pathlib import Path
import regsim as rs
from regsim.cli import main

HERE = Path(__file__).parent

class Held(rs.Bayesian):
    number: int = 0

    def memory(self, designs, attempts):
        (HERE / "register" / str(self.number)).touch()
        while self.number >= 12 and (HERE / "hold").exists():
            time.sleep(0.02)

main()
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_the_same_command_resumes_after_a_signal(name, tmp_path):
    (tmp_path / "script.py").write_text(HELD)
    (register := tmp_path / "register").mkdir()
    (tmp_path / "hold").touch()
    command = [
        sys.executable, tmp_path / "script.py", "sweep", "paper", "--set=rounds=2",
        "--set=readers.0.kind=held", "--vary=readers.0.number=0:59:1", "--out", tmp_path / "out",
    ]  # fmt: skip
    with started([*command, "--workers=2"]) as process:
        wait_until(lambda: sum(int(file.name) >= 12 for file in register.iterdir()) == 2, process)
        # Ctrl-C reaches the workers too. After a kill they must leave, or stderr never closes.
        (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode != 0
    for file in [tmp_path / "hold", *register.iterdir()]:
        file.unlink()

    ended = finished([*command, "--workers=1"])
    assert ended.returncode == 0, ended.stderr
    redone = {int(file.name) for file in register.iterdir()}
    assert f"Resuming: {60 - len(redone)} of 60 are done." in ended.stderr
    assert len(redone) < 60
    table = rs.load(tmp_path / "out").points
    assert table["readers.0.number"].tolist() == [n for n in range(60) for _ in range(4)]
    expected = rs.compare(rs.read_scenario("paper", {"rounds": 2})).simulated
    assert table.utility.tolist() == expected.tolist() * 60


def test_a_worker_that_dies_gets_one_message(small, monkeypatch):
    monkeypatch.setattr(rs.Reader, "kinds", dict(rs.Reader.kinds))
    tests = os.getpid()

    class Fatal(rs.Bayesian):
        def memory(self, designs, attempts):
            assert os.getpid() != tests
            os._exit(1)

    with pytest.raises(rs.InputError, match=r"^a worker failed or was lost .* resumes .*points$"):
        rs.sweep(small.but(readers=[Fatal()]), {"seed": [1, 2]}, workers=2)


def test_a_malformed_address_is_refused(small):
    pytest.importorskip("distributed")
    with pytest.raises(rs.InputError, match=r"scheduler: cannot reach tcp://127\.0\.0\.1:x"):
        rs.sweep(small, {"seed": [1]}, scheduler="tcp://127.0.0.1:x")


@pytest.mark.parametrize("role", ["worker", "scheduler"])
def test_a_cluster_with_another_regsim_is_refused(role, new_cluster, small, tmp_path, capfd):
    # The worker has other source, and the scheduler has none. `python -m` looks here first.
    (package := tmp_path / "elsewhere" / "regsim").mkdir(parents=True)
    (package / "__init__.py").write_text("raise ImportError")
    if role == "worker":
        shutil.copytree(Path(rs.__file__).parent, package, dirs_exist_ok=True)
        (package / "newer.py").write_text("EDITED = True")
    cluster = new_cluster(cwd=package.parent if role == "scheduler" else None)
    cluster.add_worker(cwd=package.parent if role == "worker" else None)
    with pytest.raises(rs.InputError, match=f"the {role} .*does not have this regsim"):
        rs.sweep(small, {"seed": [1]}, scheduler=cluster.address)
    assert capfd.readouterr().err == ""


def test_a_worker_that_joins_later_is_checked_too(small):
    with pytest.raises(rs.InputError, match="another regsim"):
        workers._work([(0, small)], exact=True, fingerprint="another")


def test_a_sweep_resumes_after_losing_its_cluster(
    new_cluster, small, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(executors, "PATIENCE", 1)
    cluster, vary = new_cluster(), {"stakes.loss_ratio": range(1, 201)}
    sweep = partial(rs.sweep, small, vary, exact=True, out=tmp_path / "out", progress=False)

    def lose(process, message):
        def record(journal, parts, real=Journal.record):
            real(journal, parts)
            process.kill()

        with monkeypatch.context() as patch:
            patch.setattr(Journal, "record", record)
            with pytest.raises(rs.InputError, match=f"{message}; with --out, the same command"):
                sweep(scheduler=cluster.address)

    lose(cluster.add_worker(), "has lost its last worker")
    cluster.add_worker()
    lose(cluster.scheduler, "has stopped answering")
    assert not caplog.records
    assert_frame_equal(sweep(workers=1), rs.sweep(small, vary, exact=True, workers=1))
