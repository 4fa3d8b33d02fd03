"""Working memory that is used again from block to block."""

import math
import threading

import numpy as np
from numpy.typing import DTypeLike, NDArray

Words = NDArray[np.uint64]
_CACHE_LINE = 64
# For what is needed only within one step. All the steps share these two, which stay in the cache.
FIRST, SECOND = BRIEF = "first", "second"


class Scratch(threading.local):
    """Fresh large arrays cost a page fault for every 4 kB. Each thread sees its own buffers."""

    def __init__(self) -> None:
        self._buffers: dict[str, NDArray[np.uint8]] = {}

    def array(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.uint64) -> np.ndarray:
        """Uninitialised, and overwritten by the next array of that name."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        buffer = self._buffers.get(name)
        if buffer is None or buffer.size < size:
            buffer = np.empty(size + _CACHE_LINE, np.uint8)
            self._buffers[name] = buffer = buffer[-buffer.ctypes.data % _CACHE_LINE :]
        return np.ndarray(shape, dtype, buffer)
