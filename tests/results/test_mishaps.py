"""Kills, full disks, read-only folders and oversized jobs, in real processes."""

import os
import shutil
import signal
import sys
from textwrap import dedent

import pytest
from results.children import REGSIM, contents, finished, posix_only, started, wait_until

import regsim as rs

pytestmark = posix_only

# Each job is tried in turn, and its refusal printed.
ATTEMPT = """
import itertools, resource, sys
import regsim as rs

def attempt(job, *arguments, **options):
    try:
        job(*arguments, **options, progress=False)
        print("no refusal")
    except rs.InputError as error:
        print(error)
"""


def refusals(script, *arguments, prefix=()):
    ended = finished([*prefix, sys.executable, "-c", ATTEMPT + dedent(script), *arguments])
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout.splitlines()


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_run_stopped_midway_harms_nothing(name, small, earlier):
    before = contents(earlier)
    command = [*REGSIM, "run", "mixed", "--set=rounds=10000000", "--out", earlier, "--force"]
    with started(command) as process:
        (log,) = wait_until(lambda: list(earlier.parent.glob(".*/readings.parquet")), process)
        with pytest.raises(rs.InputError, match="another run or sweep is writing"):
            rs.run(small, earlier, force=True)
        assert log.exists()
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert contents(earlier) == before
    if name == "SIGKILL":
        with pytest.raises(rs.InputError, match="is not a result folder"):
            rs.load(log.parent)
    else:
        assert list(earlier.parent.iterdir()) == [earlier]
    rs.run(small, earlier.with_name("next"))  # any later writer clears up after a killed one
    assert {path.name for path in earlier.parent.iterdir()} == {"earlier", "next"}
    assert rs.run(small.but(title="second"), earlier, force=True).scenario["title"] == "second"


def test_a_full_disk_harms_nothing_and_a_sweep_resumes_after_it(earlier, tmp_path):
    before, vary = contents(earlier.parent), {"stakes.loss_ratio": list(range(1, 41))}
    script = f"""
        mixed = rs.read_scenario("mixed", {{"rounds": 30}})
        rs.compare(mixed, progress=False)  # so that the kernels are already cached
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
        attempt(rs.run, mixed, sys.argv[1], force=True)
        attempt(rs.compare, mixed, sys.argv[1] + "-new")
        attempt(rs.sweep, "mixed", {vary}, exact=True, workers=1, out=sys.argv[2])
    """
    assert refusals(script, earlier, tmp_path / "sweep") == [
        f"cannot write {earlier}: File too large",
        f"cannot write {earlier}-new: File too large",
        f"cannot write {tmp_path / 'sweep'}: disk I/O error",
    ]
    assert contents(earlier.parent) == before
    with pytest.raises(rs.InputError, match="unfinished sweep"):
        rs.load(tmp_path / "sweep")
    resumed = rs.sweep("mixed", vary, exact=True, workers=1, out=tmp_path / "sweep")
    assert resumed.equals(rs.sweep("mixed", vary, exact=True, workers=1))


def test_a_read_only_folder_is_refused_and_kept(earlier, tmp_path):
    prefix = []
    if os.geteuid() == 0:  # root writes anywhere, unless it gives up that power
        prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        if not shutil.which("setpriv") or finished([*prefix, "true"]).returncode:
            pytest.skip("root cannot give up its power to write anywhere")
    locked = tmp_path / "locked"
    (locked / "open").mkdir(parents=True)
    before = contents(tmp_path)
    for folder in (earlier, locked):
        folder.chmod(0o555)
    script = """
        for out in sys.argv[1:]:
            attempt(rs.run, "mixed", out, force=True)
            attempt(rs.sweep, "mixed", {"seed": [1]}, out=out, force=True)
    """
    found = refusals(script, earlier, locked / "new" / "out", locked / "open", prefix=prefix)
    for folder in (earlier, locked):
        folder.chmod(0o755)
    causes = [f"{earlier} is read-only"] * 2 + [f"{locked} is read-only"] * 4
    assert [message.split(": ")[1] for message in found] == causes
    assert contents(tmp_path) == before


def test_oversized_jobs_are_refused_within_a_cap_on_memory_and_work():
    script = """
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        vast = rs.read_scenario("mixed", {"rounds": 10**7, "sponsors.0.count": 999_000})
        attempt(rs.run, vast, log=False)
        attempt(rs.compare, vast)
        attempt(rs.run, vast.but(rounds=1000))
        attempt(rs.sweep, vast, {"rounds": [1, 10**7]})
        attempt(rs.sweep, "mixed", {"seed": itertools.count()})
        attempt(rs.sweep, "mixed", {"seed": range(1000), "rounds": range(1, 1001)})
        attempt(rs.sweep, "mixed", {"seed": [1]}, replicates=10**12)
    """
    expected = [
        "rounds × sponsors can be at most 2,000,000,000",
        "rounds × sponsors can be at most 2,000,000,000",
        "give `out` to stream it",
        "at rounds = 10000000: rounds: rounds × sponsors",
        "seed has more than the limit of 200,000 values",
        "at most 200,000, not 1,000,000",
        "at most 200,000, not 1,000,000,000,000",
    ]
    for part, message in zip(expected, refusals(script), strict=True):
        assert part in message
