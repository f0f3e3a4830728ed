"""How the tree's inner loops are compiled."""

from collections.abc import Callable

from numba import njit


def compiled(function: Callable) -> Callable:
    """Machine code that releases the GIL, cached on disk if there is anywhere to write it."""
    try:
        return njit(nogil=True, cache=True, error_model="numpy")(function)
    except RuntimeError:  # a read-only installation and a read-only home
        return njit(nogil=True, error_model="numpy")(function)
