from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "analysis").glob("*.ipynb"))


def figures_in(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return sum("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws_the_figures_it_was_saved_with(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    saved = figures_in(notebook)
    NotebookClient(notebook, timeout=300).execute(cwd=str(tmp_path))
    assert figures_in(notebook) == saved > 0
