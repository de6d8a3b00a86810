"""Read scenarios from files, bundled names and dicts, and change them by dotted key."""

import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import tomli_w

from regsim.errors import InputError, naming, unknown
from regsim.scenario.bundled import bundled
from regsim.scenario.scenario import Scenario
from regsim.text import expanded, read_text
from regsim.trials.schema import Kind, Model

ScenarioLike = Scenario | Mapping[str, Any] | str | PathLike[str]


def read_scenario(scenario: ScenarioLike, changes: Mapping[str, Any] | None = None) -> Scenario:
    """A checked scenario from a file, a bundled name or a dict, with `changes` applied.

    `changes` maps dotted keys, such as "sponsors.0.count", to new values.
    """
    if isinstance(scenario, str | PathLike):
        scenario = _read_table(scenario)
    if not changes:
        return Scenario.parse(scenario)
    # Defaults are left out, so that they follow a changed kind as they would in a file.
    table = as_table(scenario, defaults=False)
    for key, value in changes.items():
        with naming(key):
            _change(table, key.split("."), as_table(value, defaults=False))
    return Scenario.parse(table)


def _read_table(source: str | PathLike[str]) -> dict[str, Any]:
    path = expanded(source)
    if not path.is_file() and str(source) in bundled():
        path = bundled()[str(source)]
    elif not path.exists() and not path.suffix and len(path.parts) == 1:
        raise unknown("scenario", str(source), bundled())
    try:
        return tomllib.loads(read_text(path, most_megabytes=10))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}") from None


def as_table(value: Any, defaults: bool = True) -> Any:
    """A copy made of plain dicts and lists, as a scenario file would hold it."""
    if isinstance(value, Model):
        tag = {value.tag: value.kind} if isinstance(value, Kind) else {}
        value = value.model_dump() if defaults else tag | value.given()
    if isinstance(value, Mapping):
        return {key: as_table(item, defaults) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [as_table(item, defaults) for item in value]
    return value


def as_toml(scenario: Scenario) -> str:
    """The text of a file that reads back as this scenario."""
    return tomli_w.dumps(as_table(scenario))


def _change(node: Any, path: list[str], value: Any) -> None:
    key: Any = path[0]
    if isinstance(node, list):
        # One past the end adds an entry.
        if not key.isdecimal() or int(key) > len(node):
            raise InputError(f"{key!r} is not an index from 0 to {len(node)}")
        key = int(key)
        if key == len(node):
            node.append({})
    elif not isinstance(node, dict):
        raise InputError(f"{node!r} is not a table, so it has no key {key!r}")
    if len(path) == 1:
        node[key] = value
        return
    if isinstance(node, dict):
        node.setdefault(key, [] if path[1].isdecimal() else {})
    _change(node[key], path[1:], value)


def parse_value(text: str) -> Any:
    """A value as TOML writes it. Anything else, such as 3/7 or ban, is a string."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if text.lstrip().startswith(("{", "[")):
            raise InputError(f"{text} is not valid TOML: {error}") from None
        return text.strip()


def settings_text(point: Mapping[Any, Any], keys: Iterable[str]) -> str:
    """Some keys with their values, as in "stakes.loss_ratio = 3"."""
    return ", ".join(f"{key} = {value_text(point[key])}" for key in keys)


def value_text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
