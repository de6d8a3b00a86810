import json
import logging
import signal
import sys
from typing import NamedTuple

import pytest

from regsim.cli import main


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def data(self):
        """The output as strict JSON, which has no NaN or Infinity."""
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in JSON"))

    @property
    def refusal(self):
        """The one line of a refusal."""
        assert (self.status, self.out) == (2, "")
        (line,) = self.err.splitlines()
        return line


@pytest.fixture
def regsim(capsys, monkeypatch, tmp_path):
    """The command, run in this process from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    # Whether a command says that it is compiling depends on which tests ran before.
    monkeypatch.setattr(logging.getLogger("regsim"), "disabled", True)
    monkeypatch.setattr(logging.getLogger("regsim"), "handlers", [])
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    for name in ("COLUMNS", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["regsim", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return Ended(end.value.code, *capsys.readouterr())

    return command
