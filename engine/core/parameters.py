"""A method's settings, declared once for the form, `--set`, validation and the report."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine.core.errors import SettingsError

Value = int | float | str


@dataclass(frozen=True, kw_only=True)
class Parameter:
    name: str
    label: str
    help: str
    default: Value
    # It matters only while each of these other parameters has one of the listed values.
    only_when: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)

    def check(self, value: Value) -> Value:
        """The value in its own type, whether given so or as text."""
        raise NotImplementedError

    def show(self, value: Value) -> str:
        return str(value)

    def applies(self, values: Mapping[str, Value]) -> bool:
        return all(values[name] in allowed for name, allowed in self.only_when.items())


@dataclass(frozen=True, kw_only=True)
class Number(Parameter):
    minimum: float
    maximum: float
    whole: bool = True
    # Values that are not numbers, with their labels: {"auto": "Automatic"}.
    words: Mapping[str, str] = field(default_factory=dict)

    def check(self, value: Value) -> Value:
        if value in self.words:
            return value
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not self.minimum <= number <= self.maximum or (self.whole and not number.is_integer()):
            kind = "a whole number" if self.whole else "a number"
            span = f"from {self.minimum:,.10g} to {self.maximum:,.10g}"
            words = "".join(f", or {word}" for word in self.words)
            raise SettingsError(f"{self.name} must be {kind} {span}{words}; got {value!r}.")
        return int(number) if self.whole else number

    def show(self, value: Value) -> str:
        return self.words[value] if isinstance(value, str) else f"{value:.10g}"


@dataclass(frozen=True, kw_only=True)
class Choice(Parameter):
    labels: Mapping[str, str]

    def check(self, value: Value) -> Value:
        if value not in self.labels:
            raise SettingsError(
                f"{self.name} must be one of {', '.join(self.labels)}; got {value!r}."
            )
        return value

    def show(self, value: Value) -> str:
        return self.labels[str(value)]


@dataclass(frozen=True, kw_only=True)
class ColumnName(Parameter):
    """One of the analysed columns, or "" for what `blank_label` says."""

    default: Value = ""
    blank_label: str = "None"

    def check(self, value: Value) -> Value:
        return str(value)

    def show(self, value: Value) -> str:
        return str(value) or self.blank_label


def resolve(parameters: Sequence[Parameter], given: Mapping[str, Value]) -> dict[str, Value]:
    """Every parameter's checked value, with defaults for those not given."""
    names = [parameter.name for parameter in parameters]
    for name in given:
        if name not in names:
            known = f"Its settings are {', '.join(names)}" if names else "It has no settings"
            raise SettingsError(f"This method has no setting {name!r}. {known}.")
    return {p.name: p.check(given.get(p.name, p.default)) for p in parameters}
