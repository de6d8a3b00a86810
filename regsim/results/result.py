"""What `run` and `load` return."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, Field

FORMAT_VERSION = 2


class Manifest(BaseModel):
    """What a result is, beside its tables. It holds plain data, so reading needs no custom kind."""

    format_version: int = FORMAT_VERSION
    regsim_version: str = Field(default_factory=lambda: version("regsim"))
    kind: Literal["run", "comparison", "sweep"]
    scenario: dict[str, Any]
    """With every default filled in. `regsim.run` accepts it as it is."""
    sweep: dict[str, Any] | None = None
    """For a sweep, what was varied and how."""
    findings: list[str] = []
    caveats: list[str] = []
    tables: list[str] = []


class Result:
    """Each table is an attribute that holds a DataFrame, read when it is first used."""

    def __init__(
        self, manifest: Manifest, sources: Mapping[str, Callable[[], pd.DataFrame]]
    ) -> None:
        self.manifest, self._sources = manifest, dict(sources)
        self.scenario = manifest.scenario
        self.findings, self.caveats = manifest.findings, manifest.caveats

    @property
    def tables(self) -> list[str]:
        return list(self._sources)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name not in self._sources:
            tables = ", ".join(vars(self).get("_sources", ()))
            raise AttributeError(f"this result has no table {name!r}; it has {tables}")
        table = vars(self)[name] = self._sources[name]()
        return table

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._sources]

    def __repr__(self) -> str:
        return f"<{self.manifest.kind} of {self.scenario['title']!r}: {', '.join(self.tables)}>"
