"""The bundled scenarios, which are the TOML files beside this one."""

from pathlib import Path


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
