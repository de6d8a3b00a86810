"""What reaches a terminal, a pipe or a file."""

import io
import os
import pkgutil
import re
import subprocess
import sys
import time
from functools import partial

import pytest
from results.children import REGSIM, finished, posix_only
from tqdm import tqdm

LINES = [
    "scenarios",
    "solve mixed",
    "run shopping --set rounds=3",
    "compare mixed --set rounds=3",
    "design todays-practice",
    "sweep mixed --set rounds=2 --vary designs.target.max_n=70,80 --vary stakes.loss_ratio=1,2",
    "assess --scenario shopping --n 60 --successes 38",
]


def numbers(text):
    return set(re.findall(r"\d[\d.,]*\d", text))


@pytest.mark.parametrize("line", LINES)
def test_output_fits_80_columns_and_loses_no_number(regsim, line, monkeypatch):
    piped = regsim(*line.split()).out
    assert not re.search(r"\x1b| $", piped, re.MULTILINE)
    monkeypatch.setenv("COLUMNS", "80")
    narrow = regsim(*line.split()).out
    assert max(map(len, narrow.splitlines())) <= 80
    assert numbers(narrow) == numbers(piped)
    assert "…" not in narrow


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_symbols_are_spelt_out_where_the_encoding_lacks_them(regsim, encoding, monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, encoding, write_through=True))
    assert regsim("solve", "mixed", "--set=title=薬").status == 0
    text = written.getvalue().decode(encoding)
    assert text.startswith("\\u85ac\n")
    assert "> Delta_a, holds" in text
    header, rule, row = text.split("judged at ")[1].splitlines()[1:4]
    assert "beta" in header
    assert len(header) == len(rule) == len(row)


def test_a_users_text_is_not_markup(regsim):
    name = "[/b] [red]x :smile:"
    sets = f"--set=title='{name}'", f"--set=readers.0.name='{name}'", "--set=rounds=1"
    lines = regsim("run", "mixed", *sets).out.splitlines()
    assert lines[0] == name
    assert sum(line.startswith(f"{name}  ") for line in lines) == 2


@pytest.mark.parametrize("line", ["run mixed", "compare mixed", "sweep mixed --vary seed=1,2,3"])
def test_progress_goes_to_stderr_with_the_time_left(regsim, line, monkeypatch):
    def at_once(**options):
        return partial(tqdm, **options)(delay=0, mininterval=0)

    monkeypatch.setattr("regsim.results.progress.tqdm", at_once)
    ended = regsim(*line.split(), "--set=rounds=3", "--json")
    assert ended.data["findings"]
    assert re.search(r"(\d+)/\1 \[\d\d:\d\d<\d\d:\d\d", ended.err)


@pytest.mark.parametrize(
    ("line", "slow", "shown"),
    [
        ("design mixed", "regsim.design", "Working out the designs [00:"),
        ("assess --successes 38 --n 60 --scenario mixed", "regsim.assess", "Assessing [00:"),
        ("solve mixed", "regsim.api.solving.solution", "0 policies tried [00:"),
    ],
)
def test_a_long_step_shows_the_time_so_far(regsim, line, slow, shown, monkeypatch):
    work = pkgutil.resolve_name(slow)

    def slowly(*arguments, **options):
        time.sleep(0.4)
        return work(*arguments, **options)

    def soon(**options):
        return partial(tqdm, **options)(delay=0.1, mininterval=0)

    monkeypatch.setattr(slow, slowly)
    monkeypatch.setattr("regsim.results.progress.tqdm", soon)
    assert shown in regsim(*line.split()).err


@posix_only
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly(options):
    reading, writing = os.pipe()
    os.close(reading)
    streams = {"capture_output": False, "stdout": writing, "stderr": subprocess.PIPE}
    ended = finished([*REGSIM, "scenarios", *options], **streams)
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (1, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_output_to_a_full_disk_gets_one_message(options):
    ended = finished(["sh", "-c", '"$@" > /dev/full', "sh", *REGSIM, "scenarios", *options])
    assert ended.returncode == 2
    assert ended.stderr == "regsim: cannot go on: No space left on device\n"


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", "numpy pydantic rich numba scipy pandas mesa matplotlib"),
        ("solve mixed", "pandas pyarrow mesa matplotlib"),
    ],
)
def test_a_command_loads_only_what_it_needs(line, unwanted):
    ended = finished([sys.executable, "-X", "importtime", "-m", "regsim", *line.split()])
    loaded = set(re.findall(r"\| +(\w+)", ended.stderr))
    assert ended.returncode == 0
    assert "typer" in loaded
    assert loaded.isdisjoint(unwanted.split())
