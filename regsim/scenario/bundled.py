"""The bundled scenarios."""

import tomllib
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent

QUESTIONS = {
    "When does a penalty on early stopping pay?": (
        "mixed", "paper", "ban-wins", "ban-loses", "costs", "free-stopping",
    ),
    "What should be announced?": (
        "phase-three", "todays-practice", "boundaries", "alpha-limit", "tetenov", "wrong-control",
    ),
    "What if sponsors hide something?": ("pilots", "file-drawer", "registry"),
    "What happens over many rounds?": ("learning", "peers", "selection", "credibility", "shopping"),
    "What should readers believe?": ("bayes-factors", "readers-decide"),
    "Who should get the drug in a trial?": ("discretion", "allocation-rules", "ethical-trial"),
}  # fmt: skip
"""The scenarios that answer each question, in the order to read them."""


def bundled() -> dict[str, Path]:
    """A wheel carries them inside the package, and a checkout beside it."""
    in_wheel, in_checkout = _PACKAGE / "scenarios", _PACKAGE.parent / "scenarios"
    folder = in_wheel if (in_wheel / "mixed.toml").exists() else in_checkout
    return {name: folder / f"{name}.toml" for names in QUESTIONS.values() for name in names}


def titles() -> dict[str, str]:
    files = bundled().items()
    return {name: tomllib.loads(file.read_text(encoding="utf-8"))["title"] for name, file in files}
