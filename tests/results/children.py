"""regsim in a process of its own, for what cannot be done to the process of the tests."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

REGSIM = [sys.executable, "-m", "regsim"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def finished(command, **options):
    options = {"capture_output": True, "text": True, "timeout": 300} | options
    return subprocess.run(list(map(str, command)), check=False, **options)


@contextmanager
def started(command, **options):
    """A process that leads its own group, as one typed at a terminal does."""
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
        start_new_session=True, **options,
    )  # fmt: skip
    with process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


def wait_until(condition, process):
    for _ in range(15_000):
        if found := condition():
            return found
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    pytest.fail("the process never got there")


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }
