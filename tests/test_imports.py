"""Imports point one way, and the light commands stay light."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import regsim

HEAVY = {"mesa", "pandas", "matplotlib", "pyarrow"}
LAYERS = [
    "errors", "text", "outputs", "palette", "trials", "scenario", "game", "market", "assessment",
    "results", "views", "plots", "api", "web", "cli",
]  # fmt: skip
ROOT = Path(regsim.__file__).parent


def imports():
    """For each module, the modules of regsim that it imports, anywhere in its text."""
    files = {
        ".".join(file.relative_to(ROOT.parent).with_suffix("").parts): file
        for file in ROOT.rglob("*.py")
        if not file.stem.startswith("__")
    }
    found = {module: set() for module in files}
    for module, file in files.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                named = {node.module, *(f"{node.module}.{name.name}" for name in node.names)}
                found[module] |= named & set(files)
    return found


def test_a_package_imports_only_those_below_it():
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    pairs = [(module, other) for module, others in imports().items() for other in others]
    assert len(pairs) > 500
    assert [pair for pair in pairs if layer(pair[0]) < layer(pair[1])] == []


def test_no_files_import_each_other_in_a_circle():
    order = list(graphlib.TopologicalSorter(imports()).static_order())  # a circle raises
    assert order.index("regsim.trials.trial") < order.index("regsim.game.game")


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
