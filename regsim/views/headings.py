"""A title may be untrue once its scenario has been changed, so a heading says what was."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from regsim.results.plain import plain
from regsim.scenario.bundled import bundled, titles
from regsim.scenario.files import read_scenario, value_text

MOST_NAMED, LONGEST = 4, 200

Changes = Mapping[str, Any]


def heading(title: str, changes: Changes, varied: Iterable[str] = ()) -> str:
    """As in "The ban loses (changed: stakes.loss_ratio = 3; varied: designs.fixed.n)"."""
    varied = list(varied)
    replaced = tuple(f"{key}." for key in varied)
    changed = [
        _setting(*each) for each in changes.items() if not f"{each[0]}.".startswith(replaced)
    ]
    if len(changed) > MOST_NAMED + 1:
        changed[MOST_NAMED:] = [f"and {len(changed) - MOST_NAMED} more"]
    lists = {"changed": changed, "varied": varied}
    note = "; ".join(f"{verb}: {', '.join(keys)}" for verb, keys in lists.items() if keys)
    return f"{title} ({textwrap.shorten(note, LONGEST, placeholder=' …')})" if note else title


def _setting(key: str, value: Any) -> str:
    if isinstance(value, dict | list | None):
        return key
    return f"{key} = {str(value).lower() if isinstance(value, bool) else value_text(value)}"


def changes_since_titled(scenario: Any, sets: Changes | None = None) -> Changes:
    """A bundled title leads back to its scenario, however that was changed, and even in a folder.

    Of any other scenario, only the command's `sets` are known, unless they gave it a new title.
    """
    table = plain(scenario)
    for name, title in titles().items():
        if title == table["title"]:
            written = plain(read_scenario(bundled()[name]))
            return {key: new for key, new in _differences(written, table) if key != "description"}
    return sets if sets and "title" not in sets else {}


def _differences(before: Any, after: Any, *path: str) -> Iterator[tuple[str, Any]]:
    """Each dotted key that differs, with its new value, which is None if it was removed."""
    old, new = _entries(before), _entries(after)
    if old and new and old.get("kind") == new.get("kind"):  # another kind has other defaults
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), *path, key)
    elif before != after:
        yield ".".join(path), after


def _entries(value: Any) -> dict[str, Any]:
    """Those of a table, or of a list of tables. A list of numbers counts as one value."""
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value) if isinstance(item, dict)}
    return value if isinstance(value, dict) else {}
