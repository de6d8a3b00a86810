"""Each notebook runs, draws its figures, and computes the numbers that its text states."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "analysis").glob("*.ipynb"))
DECIMAL = re.compile(r"(?<![\w.])(\d+\.\d+)(%?)")
NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?")


def outputs_in(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def figures_in(notebook):
    return sum("image/png" in output.get("data", ()) for output in outputs_in(notebook))


def unsupported_numbers(notebook):
    """Decimals in the text that neither the code states nor its output rounds to."""
    texts = [
        each.get("text") or each.get("data", {}).get("text/plain", "")
        for each in outputs_in(notebook)
    ]
    texts += [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    known = {float(number) for text in texts for number in NUMBER.findall(text)}
    prose = " ".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")

    def is_supported(digits, percent):
        half_step = 0.5000001 * 10 ** -len(digits.partition(".")[2])
        scales = (1, 100) if percent else (1,)
        return any(
            abs(each * scale - float(digits)) <= half_step for each in known for scale in scales
        )

    return [
        digits + percent
        for digits, percent in DECIMAL.findall(prose)
        if not is_supported(digits, percent)
    ]


def test_a_number_that_no_output_supports_is_found():
    code = nbformat.v4.new_code_cell("print(x)")
    code.outputs = [nbformat.v4.new_output("stream", text="0.12345 0.066")]
    text = nbformat.v4.new_markdown_cell("It earns 0.123, or 6.6%, and not 0.124.")
    assert unsupported_numbers(nbformat.v4.new_notebook(cells=[code, text])) == ["0.124"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_draws_its_figures_and_computes_the_numbers_in_its_text(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    saved = figures_in(notebook)
    NotebookClient(notebook, timeout=300).execute(cwd=str(tmp_path))
    assert figures_in(notebook) == saved > 0
    assert unsupported_numbers(notebook) == []
