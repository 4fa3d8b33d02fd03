"""Keeps the native libraries to one thread, where their own would only get in the way."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any


def one_native_thread() -> AbstractContextManager[Any]:
    """For many short calls. Their threads wait by spinning, which crawls on a busy machine."""
    return _controller(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _controller(module_count: int) -> Any:
    """Finding the libraries takes milliseconds, and only an import can bring a new one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
