"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """Machine code that releases the GIL, cached on disk if there is anywhere to write it."""

    def compile_on_first_use(function: Callable) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:  # a read-only installation and a read-only home
            return njit(nogil=True, **options)(function)

    return compile_on_first_use
