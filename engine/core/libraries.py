"""Loads large libraries when they are first needed."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from types import ModuleType

from engine.core.progress import stop_if_cancelled

_POLL_SECONDS = 0.05
_importer = ThreadPoolExecutor(1, "import")


def load_library(name: str) -> None:
    """Call this before importing `name` inside a function.

    It imports on one thread of its own, because two threads that import a library together can
    meet its modules half made, and so that a cancel need not wait for it.
    """
    loading = _loading(name)
    while not wait([loading], _POLL_SECONDS).done:
        stop_if_cancelled()
    loading.result()


@cache
def _loading(name: str) -> Future[ModuleType]:
    return _importer.submit(import_module, name)
