"""The bundled scenarios."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled() -> dict[str, Path]:
    """A wheel carries them inside the package, and a checkout beside it."""
    in_wheel, in_checkout = _PACKAGE / "scenarios", _PACKAGE.parent / "scenarios"
    files = sorted(in_wheel.glob("*.toml")) or sorted(in_checkout.glob("*.toml"))
    return {path.stem: path for path in files}
