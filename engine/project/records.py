"""Frozen dataclasses as JSON and arrays, and back.

Reading follows the dataclasses' own annotations, so a file can only ever build the types that
they name, and never runs code.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

Json = Any


def to_json(value: object, store: Callable[[np.ndarray], str]) -> Json:
    """`store` keeps an array and returns its name."""
    if isinstance(value, np.ndarray):
        return {"$array": store(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, tuple):
        return [to_json(item, store) for item in value]
    if isinstance(value, Mapping):
        return {"$pairs": to_json(tuple(value.items()), store)}
    if is_dataclass(value):
        members = {
            field.name: to_json(getattr(value, field.name), store) for field in fields(value)
        }
        return {"$type": type(value).__name__, **members}
    raise TypeError(f"A {type(value).__name__} cannot be stored.")


def from_json(data: Json, hint: Any, load: Callable[[str], np.ndarray]) -> Any:
    """Raises ValueError where the data is not what `hint` describes."""
    if isinstance(data, dict) and "$float" in data:
        data = float(data["$float"])
    for option in _options(hint):
        kind, parts = get_origin(option) or option, get_args(option)
        if isinstance(data, list) and kind is tuple:
            parts = parts[:1] * len(data) if parts[-1] is Ellipsis else parts
            return tuple(
                from_json(item, part, load) for item, part in zip(data, parts, strict=True)
            )
        if isinstance(data, dict):
            if "$array" in data and kind is np.ndarray:
                return load(data["$array"])
            if "$pairs" in data and kind is Mapping:
                return dict(from_json(pair, tuple[parts], load) for pair in data["$pairs"])  # type: ignore[valid-type]
            if data.get("$type") == kind.__name__ and is_dataclass(kind):
                hints = _field_hints(option)
                return option(**{name: from_json(data[name], hints[name], load) for name in hints})
        elif issubclass(kind, Enum) and data is not None:
            return kind(data)
        elif isinstance(data, kind) or (kind is float and isinstance(data, int)):
            return data
    raise ValueError(f"{data!r:.60} is not a {hint}")


def _options(hint: Any) -> Iterator[Any]:
    """The members of a union, or a class and its subclasses."""
    if aliased := getattr(get_origin(hint), "__value__", None):  # As NDArray is in newer numpys.
        yield from _options(aliased)
        return
    if get_origin(hint) in (Union, UnionType):
        for member in get_args(hint):
            yield from _options(member)
        return
    yield NoneType if hint is None else hint
    if get_origin(hint) is None and hint.__module__.startswith("engine."):
        for subclass in hint.__subclasses__():
            yield from _options(subclass)


@cache
def _field_hints(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}
