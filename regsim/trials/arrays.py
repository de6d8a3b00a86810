"""Array types, and the decorator that compiles a kernel."""

import hashlib
import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Labels = NDArray[np.int8]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, *signatures: Any) -> Function:
    """Compile on first use, or at once for a given signature, and cache on disk if possible.

    Sums may be reordered, so that they vectorise. Infinities keep their meaning.
    """
    if numba.config.DISABLE_JIT:
        return function
    fastmath = {"reassoc", "contract", "nsz"}
    compiled = numba.njit(function, nogil=True, error_model="numpy", fastmath=fastmath)
    with suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled._cache = _KernelCache(function)
    for signature in signatures:
        compiled.compile(signature)
    if signatures:
        compiled.disable_compile()
    return compiled


class _KernelCache(FunctionCache):
    """Numba watches a kernel's own file, but compiles into it the kernels that it calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        index = self._cache_file
        index._source_stamp = index._source_stamp, _hash_of_kernels()

    def load_overload(self, *arguments: Any) -> Any:
        found = super().load_overload(*arguments)
        if found is None and time.monotonic() - _first_compiled() > 1:
            _say_compiling()
        return found


@cache
def _first_compiled() -> float:
    return time.monotonic()


@cache
def _say_compiling() -> None:
    logging.getLogger("regsim").info("Compiling some kernels, which later runs will reuse.")


@cache
def kernel_files() -> list[Path]:
    """The files that hold kernels. A constant that a kernel reads belongs in one of them."""
    files = sorted(Path(__file__).parents[1].rglob("[a-z]*.py"))
    use = re.compile(rb"@kernel\b|kernel\(")
    return [file for file in files if use.search(file.read_bytes())]


@cache
def _hash_of_kernels() -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in kernel_files())).hexdigest()
