"""The bundled data sets. `data/README.md` gives their credit."""

from pathlib import Path

from regsim.errors import unknown


def examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted((Path(__file__).parent / "data").glob("*.csv"))}


def example(name: str) -> Path:
    """The path of a bundled CSV file: "indo_rct", "magnesium" or "sleep"."""
    if (stem := name.removesuffix(".csv")) not in examples():
        raise unknown("example", name, examples())
    return examples()[stem]
