"""Array types, and the decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Labels = NDArray[np.int8]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, *signature: Any) -> Function:
    """Compile on first use, or at once for a given signature, and cache on disk.

    Sums may be reordered, so that they vectorise. Infinities keep their meaning.
    """
    options = {"cache": True, "nogil": True, "error_model": "numpy"}
    return numba.njit(*signature, fastmath={"reassoc", "contract", "nsz"}, **options)(function)
