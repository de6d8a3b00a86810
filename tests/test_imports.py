"""Imports point one way, and the light commands stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import regsim

HEAVY = {"mesa", "pandas", "matplotlib", "pyarrow"}
BELOW = {
    "trials": {"errors"},
    "scenario": {"errors", "text", "trials", "game"},
    "game": {"errors", "scenario", "trials", "views"},
    "market": {"errors", "trials", "scenario", "game"},
}


@pytest.mark.parametrize("package", BELOW)
def test_a_package_imports_only_those_below_it(package):
    modules = set()
    for file in (Path(regsim.__file__).parent / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                modules |= {f"{node.module}.{name.name}" for name in node.names}
            elif isinstance(node, ast.Import):
                modules |= {name.name for name in node.names}
    own = {module.split(".")[1] for module in modules if module.startswith("regsim.")}
    assert package in own
    assert own <= BELOW[package] | {package}


def loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "regsim", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_help_loads_nothing_heavy():
    loaded = loaded_by("--help")
    assert "typer" in loaded
    assert not loaded & (HEAVY | {"numpy", "numba", "scipy", "pydantic"})


def test_solve_loads_no_mesa_pandas_or_matplotlib():
    loaded = loaded_by("solve", "mixed")
    assert "numba" in loaded
    assert not loaded & HEAVY
