"""The table of checks. Each is a module here, named by its key, that defines `CHECK`."""

from importlib import import_module

from engine.core.errors import SettingsError
from engine.findings.check import Check

# Where one cell fails several, the earliest here describes it.
CHECK_KEYS = (
    "rule",
    "unreadable",
    "files",
    "placeholder",
    "spelling",
    "key",
    "shape",
    "sign",
    "series",
    "extreme",
    "peers",
    "arithmetic",
    "order",
    "rare_value",
    "rare_category",
    "blank",
    "weekday",
    "combination",
    "apart",
    "repeats",
    "unusual",
)


def find_check(key: str) -> type[Check]:
    if key not in CHECK_KEYS:
        raise SettingsError(f"There is no check {key!r}. Choose from {', '.join(CHECK_KEYS)}.")
    check: type[Check] = import_module(f"{__name__}.{key}").CHECK
    return check
