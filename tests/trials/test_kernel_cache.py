"""Compiled code is reused for just as long as its source stands."""

import ast
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numba.core.caching import CacheImpl, FunctionCache

from regsim.trials import arrays

HEAD = "from regsim.trials.arrays import kernel\n"
INNER = HEAD + "@kernel\ndef inner():\n    return {}\n"
OUTER = HEAD + "from regsim.inner import inner\n@kernel\ndef outer():\n    return 10 * inner()\n"
CALL = "from regsim.outer import outer; print(outer(), len(outer.stats.cache_hits))"


def test_a_kernel_is_compiled_again_when_another_changes_and_only_then(tmp_path):
    package = tmp_path / "regsim"
    (package / "trials").mkdir(parents=True)
    shutil.copy(arrays.__file__, package / "trials")
    for name, source in {"__init__": "", "inner": INNER.format(1), "outer": OUTER}.items():
        (package / f"{name}.py").write_text(source)

    def value_and_cache_hits():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-B", "-c", CALL]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert value_and_cache_hits() == ["10", "0"]
    (package / "words.py").write_text("GREETING = 'hello'")
    assert value_and_cache_hits() == ["10", "1"]
    (package / "inner.py").write_text(INNER.format(2))
    assert value_and_cache_hits() == ["20", "0"]


def test_a_kernel_runs_with_nowhere_to_cache_it(monkeypatch):
    def refuse(self):
        raise PermissionError

    for locator in CacheImpl._locator_classes:
        monkeypatch.setattr(locator, "ensure_cache_path", refuse)
    doubled = arrays.kernel(lambda x: 2 * x)
    assert doubled(21) == 42
    assert doubled.stats.cache_path is None


@pytest.mark.parametrize("file", arrays.kernel_files(), ids=lambda file: file.stem)
def test_what_a_kernel_reads_is_in_a_file_that_the_cache_watches(file):
    root = Path(arrays.__file__).parents[2]
    nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    unwatched = {
        alias.asname or alias.name
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module.startswith("regsim")
        if root / f"{node.module.replace('.', '/')}.py" not in arrays.kernel_files()
        for alias in node.names
    }
    for node in nodes:
        if "kernel" in map(ast.unparse, getattr(node, "decorator_list", [])):
            names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            assert not names & unwatched, node.name


def test_a_long_wait_for_the_compiler_is_explained_once(monkeypatch, caplog):
    caplog.set_level("INFO", "regsim")
    monkeypatch.setattr(FunctionCache, "load_overload", lambda *_: None)
    arrays._say_compiling.cache_clear()

    def miss(since):
        monkeypatch.setattr(arrays, "_first_compiled", lambda: time.monotonic() - since)
        arrays._KernelCache(miss).load_overload(None, None)
        return caplog.text.count("Compiling")

    assert [miss(0), miss(2), miss(3)] == [0, 1, 1]
