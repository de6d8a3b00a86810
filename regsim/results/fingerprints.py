"""Digests of code, so that one table never mixes rows from different code."""

import hashlib
import inspect
import site
import sys
from collections.abc import Iterator
from functools import cache, cached_property, partial
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from regsim.trials.schema import Model

PACKAGE = Path(__file__).parents[1]
LIBRARIES = [str(PACKAGE), *site.getsitepackages(), site.getusersitepackages()]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


@cache
def regsim_fingerprint() -> str:
    """Of regsim's source, which a checkout changes under one version number."""
    files = sorted(PACKAGE.rglob("[a-z_]*.py"), key=Path.as_posix)
    return _digest(*(file.read_text(encoding="utf-8") for file in files))


def kind_fingerprint(kind: type) -> str:
    """Of a class, and the user's functions and values that it names.

    It reads compiled code, since a class from a notebook has no source file.
    """
    return _digest(*_parts(kind, kind.__module__, {}))


def _is_users(module: str, home: str) -> bool:
    package = module.split(".")[0]
    if package == home.split(".")[0]:
        return True
    if package in sys.stdlib_module_names:
        return False
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    return not any(map(file.is_relative_to, LIBRARIES))


def _parts(value: Any, home: str, seen: dict[int, Any]) -> Iterator[str]:
    """`home` is the kind's module, which is the user's even if it is installed."""
    if isinstance(value, str | bytes | Number | Path | range | Model | np.generic | None):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield value.tobytes().hex()
    elif isinstance(value, set | frozenset):  # their order differs between processes
        yield from sorted("".join(_parts(each, home, {})) for each in value)
    else:
        yield type(value).__name__
        if isinstance(value, tuple) or id(value) not in seen:
            seen[id(value)] = value
            for each in _contents(value, home):
                yield from _parts(each, home, seen)


def _contents(value: Any, home: str) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, type | FunctionType) and not _is_users(value.__module__ or "", home):
        return [value.__qualname__]
    if isinstance(value, type):
        own = [item for item in vars(value).items() if not _is_bookkeeping(*item)]
        return [value.__bases__, own]
    if isinstance(value, FunctionType):
        return [value.__code__, value.__defaults__, value.__kwdefaults__, _named_by(value, home)]
    if inspect.getattr_static(value, "__wrapped__", None):  # a static, cached or compiled function
        return [value.__wrapped__]
    if _is_users(type(value).__module__, home):
        return [type(value), getattr(value, "__dict__", None)]
    return []


def _is_bookkeeping(name: str, value: Any) -> bool:
    """Python and Pydantic keep these on a class, and fill some in as it is used."""
    if name.startswith("__"):
        return not isinstance(value, FunctionType)
    return name in ("_abc_impl", "model_config")


def _named_by(function: FunctionType, home: str) -> list[Any]:
    names = sorted(_names(function.__code__))
    found = [function.__globals__.get(name) for name in names]
    found += inspect.getclosurevars(function).nonlocals.values()
    modules = [m for m in found if isinstance(m, ModuleType) and _is_users(m.__name__, home)]
    return found + [vars(module).get(name) for module in modules for name in names]


def _names(code: CodeType) -> set[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return set(code.co_names).union(*map(_names, inner))
