"""A file's cells, column by column."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Integers
from engine.data.features import Role
from engine.data.options import ImportOptions
from engine.errors import SettingsError


class Column:
    def __init__(self, name: str, text: pa.Array) -> None:
        self.name, self.text = name, text
        self.why = "from its cells"
        self._filled = pc.if_else(pc.equal(text, ""), None, text)

    @cached_property
    def role(self) -> Role:
        if self.name in ("id", "n", "invoice"):
            return Role.ID
        for role, parse in (Role.NUMBER, self.numbers), (Role.DATE, self.dates):
            try:
                parse()
            except pa.ArrowInvalid:
                continue
            return role
        return Role.TEXT if len(self.categories()[1]) > len(self.text) / 2 else Role.CATEGORY

    def numbers(self) -> Floats:
        return self._filled.cast(pa.float64()).to_numpy(zero_copy_only=False)

    def dates(self) -> Floats:
        seconds = self._filled.cast(pa.timestamp("s")).cast(pa.int64())
        return seconds.to_numpy(zero_copy_only=False).astype(float)

    def categories(self) -> tuple[Floats, tuple[str, ...]]:
        coded = self._filled.dictionary_encode()
        codes = coded.indices.to_numpy(zero_copy_only=False).astype(np.float64)
        return codes, tuple(coded.dictionary.to_pylist())

    def cells(self, rows: Integers) -> list[str]:
        return self.text.take(rows).to_pylist()


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    columns: tuple[Column, ...]
    source_rows: Integers
    options: ImportOptions
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.source_rows)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def column(self, name: str) -> Column:
        if name not in self.names:
            near = get_close_matches(name, self.names)
            raise SettingsError(f"There is no column {name!r}. Nearest: {near}")
        return self.columns[self.names.index(name)]
