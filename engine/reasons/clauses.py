"""What there is to say about one cell."""

import math
from functools import cache

import numpy as np

from engine.core.features import Role
from engine.core.wording import listed, percent
from engine.norms.calendar import weekdays
from engine.norms.findings import Check
from engine.norms.strays import looks_like_placeholder
from engine.reasons.evidence import Evidence
from engine.reasons.phrases import ValueWords, formula, quoted, times

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MOST_QUOTED_TERMS = 2
_FAR_TIMES = 10  # A logarithm may find a value this many times off ordinary. A reader does not.
_UNCOMMON = 0.15  # The oddness from which a level, or a cell that is not the spike, is mentioned.


class Clauses:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._baseline, self._numbers = evidence.baseline, evidence.baseline.numbers
        self._fields, self._values = evidence.rows.fields, evidence.rows.values
        self._names = evidence.rows.names
        self._levels = {levels.column: levels for levels in self._baseline.levels}
        self.speller = cache(self._make_speller)
        self.usual = cache(self._make_usual)

    def finding(self, row: int, column: int, check: int, detail: int) -> str:
        name, value = self._names[column], float(self._values[row, column])
        cell, total = self._cell(row, column), f"{self._numbers.row_count:,}"
        match Check(check):
            case Check.PLACEHOLDER | Check.FAR | Check.SIGN:
                return self._extreme(row, column, is_sign=check == Check.SIGN)
            case Check.RARE_VALUE if math.isnan(self._numbers.spikes[column]):
                return f"{cell} is new: the column was empty in all {total} fitted rows"
            case Check.RARE_VALUE:
                spike = self.speller(column).cell(self._numbers.spikes[column])
                others = f"all but {detail:,} of {total}" if detail else f"all {total} fitted"
                return f"{cell} differs from the {spike} in {others} rows"
            case Check.RARE_LEVEL if detail:
                return f"{cell} occurs {times(detail)} in {total}"
            case Check.RARE_LEVEL:
                return f"{cell} is new: none of the {total} fitted rows has it"
            case Check.RARE_IN_GROUP:
                assert self._baseline.peers is not None
                size = self._baseline.peers.levels[0].group_sizes[self._evidence.slots[row]]
                often = f"occurs {times(detail)} in" if detail else "never occurs in"
                return f"{cell} {often} {size:,} rows{self.among(row)}"
            case Check.BLANK if detail:
                return f"{name} is blank, which happens {times(detail)} in {total}"
            case Check.BLANK:
                return f"{name} is blank, unlike in all {total} fitted rows"
            case Check.WEEKDAY:
                day = _WEEKDAYS[int(weekdays(np.array([value]))[0])]
                often = f"occurs {times(detail)} in {total}" if detail else "no fitted row has"
                return f"{cell} is a {day}, which {often}"
            case Check.IDENTITY:
                return self._identity(row, detail)
            case Check.RELATION:
                return self._relation(row, detail)

    def mild(self, row: int, column: int) -> str:
        """For a cell that fails no check: how it is out of the usual, or "" if it is not."""
        value, numbers = float(self._values[row, column]), self._numbers
        is_uncommon = self._evidence.oddness[row, column] > _UNCOMMON
        if column in self._levels:
            if not is_uncommon:
                return ""
            count = int(self._levels[column].look_up(np.array([value]))[0][0])
            often = f"occurs {times(count)} in {numbers.row_count:,}" if count else "is new"
            return f"{self._cell(row, column)} {often}"
        if math.isnan(self._evidence.standard[row, column]):
            return ""
        low, high, usual = self.usual(int(self._evidence.slots[row]), column)
        # The range is quoted in round figures, and a file's first and last dates are no news.
        margin = 0.1 * (high - low)
        if self._fields[column].role is not Role.DATE:
            margin = min(margin / 5, 0.03 * abs(value))
        if value < low - margin or value > high + margin:
            side = self._side(column, value > high)
            if self._fields[column].role is Role.NUMBER and (
                0 < _FAR_TIMES * value < low or 0 < _FAR_TIMES * high < value
            ):
                side = f"far {side}"
            return f"{self._cell(row, column)} is {side} the usual {usual}{self.among(row, column)}"
        share = self._spike_share(column)
        if share > 0.75 and is_uncommon:
            spike = self.speller(column).cell(numbers.spikes[column])
            most = percent(min(share, 0.99))
            return f"{self._cell(row, column)} differs from the {spike} in {most} of rows"
        return ""

    def among(self, row: int, column: int | None = None) -> str:
        """Whom the row was compared with, if there are peer groups."""
        rows = self._evidence.rows
        if rows.group_field is None or rows.groups is None:
            return ""
        if column is not None and self._fields[column].role is Role.DATE:
            return ""
        if not self._evidence.slots[row]:
            return " in the whole table"
        group = rows.group_field.levels[int(rows.groups[row])]
        return f" for {rows.group_field.name} {quoted(group)}"

    def together(self, row: int, columns: list[int]) -> str:
        if len(columns) == 1:
            odd = (
                "is unlike that of similar rows" if len(self._names) > 1 else "is an uncommon value"
            )
            return f"{self._cell(row, columns[0])} {odd}{self.among(row)}"
        return f"{self.names(columns)} are each ordinary but odd together{self.among(row)}"

    def names(self, columns: list[int], most: int = 5) -> str:
        names = [self._names[column] for column in columns]
        if all(name.isdigit() for name in names):  # Such as years, which would read as values.
            return f"column{'s' * (len(names) > 1)} {listed(names, most)}"
        return listed(names, most)

    def _cell(self, row: int, column: int) -> str:
        name, value = self._names[column], float(self._values[row, column])
        return f"{name}{' value' * name.isdigit()} {self.speller(column).cell(value)}"

    def _extreme(self, row: int, column: int, is_sign: bool) -> str:
        cell, value = self._cell(row, column), float(self._values[row, column])
        low, high, usual = self.usual(int(self._evidence.slots[row]), column)
        if math.isinf(value) or math.isnan(low):
            return f"{self._names[column]} is {self.speller(column).cell(value)}"
        usual += self.among(row, column)
        is_date = self._fields[column].role is Role.DATE
        is_code = looks_like_placeholder(value, is_date) and not 0 < value < 999
        if is_code or value in self._numbers.placeholders[:, column]:
            return f"{cell} looks like a placeholder (usually {usual})"
        if is_sign:
            return f"{cell} is {'negative' if value < 0 else 'positive'} (usually {usual})"
        side = self._side(column, value > low / 2 + high / 2)
        return f"{cell} is {'long' if is_date else 'far'} {side} the usual {usual}"

    def _identity(self, row: int, number: int) -> str:
        identity = self._baseline.identities[number]
        expected = float(identity.expected(self._values[row : row + 1])[0])
        rounding = self._numbers.each.rounding[identity.target]
        expected = round(expected, round(-math.log10(rounding))) if rounding else expected
        sum_text = formula(identity, self._names)
        shown = self.speller(identity.target).cell(expected)
        return f"{self._cell(row, identity.target)} is not {sum_text}, which is {shown}"

    def _relation(self, row: int, number: int) -> str:
        relation, baseline = self._baseline.relations[number], self._baseline
        target, terms = np.array([relation.target]), relation.terms.tolist()
        standard = relation.expected(self._evidence.standard[row : row + 1, terms])
        expected = baseline.prepared_numbers.restore(standard, target)
        if baseline.peers and self._fields[relation.target].role is Role.NUMBER:
            expected = baseline.peers.restore(expected, self._evidence.slots[row : row + 1], target)
        about = self.speller(relation.target).about(float(expected[0]))
        # Two names say it all. With more, or with years for names, it takes the values.
        if (
            len(terms) > 1
            or self._names[relation.target].isdigit()
            or any(self.mild(row, column) for column in (relation.target, *terms))
        ):
            others = listed([self._cell(row, column) for column in terms[:_MOST_QUOTED_TERMS]])
            cell = self._cell(row, relation.target)
            return f"{cell} (expected about {about}) does not go with {others}{self.among(row)}"
        together = self.together(row, [relation.target, *terms])
        return f"{together}: {self._cell(row, relation.target)}, expected about {about}"

    def _side(self, column: int, is_high: bool) -> str:
        if self._fields[column].role is Role.DATE:
            return "after" if is_high else "before"
        return "above" if is_high else "below"

    def _spike_share(self, column: int) -> float:
        numbers = self._numbers
        filled = max(numbers.row_count - numbers.blank_counts[column], 1)
        return float(1 - numbers.other_counts[column] / filled)

    def _make_usual(self, slot: int, column: int) -> tuple[float, float, str]:
        """The ends of the usual range in a peer group's slot, and the range in words."""
        low, high = map(float, self._baseline.usual_range(column, slot))
        spike, speller = float(self._numbers.spikes[column]), self.speller(column)
        if math.isnan(low):
            return spike, spike, speller.cell(spike)
        if not slot and (spike < low or spike > high):
            near = max(self._numbers.each.rounding[column], (high - low) * bool(spike))
            if min(abs(spike - low), abs(spike - high)) <= near:
                low, high = min(low, spike), max(high, spike)
            elif self._spike_share(column) > 0.25:
                return low, high, f"{speller.span(low, high)} or {speller.cell(spike)}"
        return low, high, speller.span(low, high)

    def _make_speller(self, column: int) -> ValueWords:
        rounding = float(self._numbers.each.rounding[column])
        low, high = map(float, self._baseline.usual_range(column))
        return ValueWords(self._fields[column], low, high, rounding)
