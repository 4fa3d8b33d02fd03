"""The names and versions under which the parts of a model are stored.

A part is a frozen dataclass of numbers, text, enums, tuples, arrays and other parts. Its fields'
names are its keys in the file, so a new field needs a default. Raise the version when the meaning
of a field changes, and migrate the old one.
"""

from collections.abc import Callable
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

PARTS: dict[type, tuple[str, int]] = {}


def part(name: str, version: int = 1) -> Callable[[_Class], _Class]:
    def declare(kind: _Class) -> _Class:
        PARTS[kind] = name, version
        return kind

    return declare
