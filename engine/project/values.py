"""Reads plain JSON values, and raises TypeError or ValueError for any of another kind."""

from dataclasses import asdict
from typing import TypeVar

from engine.project.parts import Json
from engine.review.marks import Grounds, JudgedRow

_Kind = TypeVar("_Kind")


def a(kind: type[_Kind], value: Json) -> _Kind:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.60} is not a {kind.__name__}")
    return value


def texts(items: Json) -> tuple[str, ...]:
    if not isinstance(items, list | tuple) or not set(map(type, items)) <= {str}:
        raise TypeError(f"{items!r:.60} is not a list of text")
    return tuple(items)


def pairs(items: Json) -> tuple[tuple[str, str], ...]:
    return tuple((first, second) for first, second in map(texts, items))


def read_judged_row(head: Json, columns: tuple[str, ...], entry: Json) -> JudgedRow:
    cells, copy = texts(entry["cells"]), a(int, entry.get("copy", 0))
    if len(cells) != len(columns) or not cells or not 0 <= copy < 2**31:
        raise ValueError(cells)
    id_column, file = texts([head.get("id_column", ""), head.get("file", "")])
    return JudgedRow(columns, cells, copy, id_column, file, _grounds(entry.get("grounds", {})))


def _grounds(data: Json) -> Grounds:
    data = asdict(Grounds()) | data
    check, column = texts([data["check"], data["column"]])
    is_flagged, in_bulk = a(bool, data["is_flagged"]), a(bool, data["in_bulk"])
    return Grounds(check, column, is_flagged, pairs(data["cleaned"]), in_bulk)
