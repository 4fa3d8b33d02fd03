"""The analysed columns as one matrix, in the file's own units."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.errors import SettingsError

DAY = 86_400  # Dates are held in seconds.


class Role(StrEnum):
    NUMBER = "Number"
    CATEGORY = "Category"
    DATE = "Date"
    ID = "ID"
    TEXT = "Text"
    GROUP = "Group"
    LABEL = "Label"
    IGNORED = "Ignored"

    @property
    def is_analysed(self) -> bool:
        return self in (Role.NUMBER, Role.CATEGORY, Role.DATE)


@dataclass(frozen=True)
class Field:
    """What one column of a feature matrix means.

    A Number is itself, a Date is seconds since 1970 (UTC), and a Category or Group is a position
    in `levels`. In rows matched to a fitted model, unseen levels follow the fitted ones.
    """

    name: str
    role: Role = Role.NUMBER
    levels: tuple[str, ...] = ()
    # These two tell whether a plain 12 in a later file means what 12% did here, or the reverse.
    is_percent: bool = field(default=False, compare=False)
    typical_size: float = field(default=0.0, compare=False)


@dataclass(frozen=True, eq=False)
class Features:
    fields: tuple[Field, ...]
    values: Floats  # (rows, fields), best column-major. A blank is NaN; infinities can occur.
    group_field: Field | None = None
    groups: Floats | None = None  # (rows,)
    notes: tuple[str, ...] = ()  # On reading the cells in these roles, beyond the table's own.

    @classmethod
    def of_numbers(cls, matrix: Floats) -> "Features":
        """A bare (rows, columns) matrix, with its columns named x1, x2 and so on."""
        values = np.asfortranarray(matrix, dtype=np.float64)
        return cls(tuple(Field(f"x{k + 1}") for k in range(values.shape[1])), values)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def position(self, name: str) -> int:
        if name not in self.names:
            raise SettingsError(f"{name!r} is not one of the analysed columns.")
        return self.names.index(name)

    def take(self, rows: Integers | slice) -> "Features":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, values=self.values[rows], groups=groups)

    def select(self, positions: list[int]) -> "Features":
        fields = tuple(self.fields[k] for k in positions)
        return replace(self, fields=fields, values=self.values.T[positions].T)
