import re
from pathlib import Path

from regsim.views.glossary import GLOSSARY, terms_in

MANUAL = Path(__file__).parents[2] / "docs" / "glossary.md"


def test_the_manual_has_the_same_glossary():
    rows = re.findall(r"^\| \*\*(.+)\*\* \| (.+) \|$", MANUAL.read_text(encoding="utf-8"), re.M)
    assert rows == list(GLOSSARY.items())


def test_a_text_gets_its_terms_and_those_that_explain_them():
    assert {"naive", "P·W", "policy"} <= set(terms_in("Naive does well."))
    assert terms_in("A banner of its own, well-targeted") == {}
