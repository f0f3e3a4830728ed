"""How inner loops are compiled, and all that we know of numba's private cache."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """Machine code that releases the GIL, cached on disk if there is anywhere to write it."""

    def compile_on_first_use(function: Callable) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # a read-only installation and a read-only home
            dispatcher._cache = _HealingCache(function)
        return dispatcher

    return compile_on_first_use


class _WithChecksum(CompileResultCacheImpl):
    """Damaged machine code would raise no error, but crash the process."""

    def get_filename_base(self, *names: str) -> str:
        return f"checked-{super().get_filename_base(*names)}"

    def reduce(self, result: Any) -> tuple[int, bytes]:
        content = dumps(super().reduce(result))
        return zlib.crc32(content), content

    def rebuild(self, context: Any, saved: tuple[int, bytes]) -> Any:
        checksum, content = saved
        if zlib.crc32(content) != checksum:
            raise ValueError("damaged machine code")
        return super().rebuild(context, pickle.loads(content))


class _HealingCache(FunctionCache):
    """What can't be loaded is compiled again. A damaged pickle may raise any kind of error."""

    _impl_class = _WithChecksum

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that we may not replace
            super().save_overload(signature, result)
