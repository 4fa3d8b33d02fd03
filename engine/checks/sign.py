"""A sign that its column hardly ever has. Negative amounts may be refunds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow.compute as pc

from engine.cells import arrow
from engine.cells.headers import money_rank
from engine.core.features import Role
from engine.findings.cells import Cells
from engine.findings.check import Check, Clause
from engine.findings.hits import Hit, Hits, Level
from engine.findings.phrases import Phrases
from engine.norms.norms import Norms
from engine.norms.rarity import handful

_NEGATIVE, _POSITIVE, _REFUND = range(3)
_FEWEST_REFUNDS = _MANY_COLUMNS = 3
_COMMON_SHARE = 0.02
_LEAST_MIRRORED_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class Sign(Check):
    key = "sign"
    label = "Sign"
    help = "A cell has a sign that its column hardly ever has."
    titles = "Negative values of {}", "Positive values of {}", "Refunds in {}"
    is_about_size = True

    refunded: tuple[int, ...] = ()  # Amounts whose negative values tend to mirror positive ones.

    @classmethod
    def fit(cls, cells: Cells, norms: Norms) -> Self:
        refunded = []
        for column in cells.columns_of(Role.NUMBER):
            field, numbers = cells.fields[column], norms.numbers
            is_money = field.currency or money_rank(field.name)
            has_signs = np.isfinite(numbers.each.sign_low[column])
            if is_money and has_signs and numbers.negative_counts[column] >= _FEWEST_REFUNDS:
                values = cells.values[:, column]
                sizes = np.unique(-values[values < 0])
                mirrored = pc.is_in(arrow.from_numpy(sizes), arrow.from_numpy(values))
                if arrow.to_numpy(mirrored).mean() >= _LEAST_MIRRORED_SHARE:
                    refunded.append(column)
        return cls(tuple(refunded))

    def find(self, cells: Cells, norms: Norms) -> Hits:
        readings, numbers = cells.read_by(norms), norms.numbers
        rows, columns = readings.suspects
        values = readings.plain.values[rows, columns]
        is_wrong = numbers.have_wrong_sign(values, columns)
        is_wrong &= ~numbers.are_placeholders(values, columns)
        if norms.peers:  # A sign that the row's whole group shares is no news.
            is_wrong &= np.sign(norms.peers.centres[readings.slots[rows], columns]) != np.sign(
                values
            )
        negatives = numbers.negative_counts[columns]
        alike = np.where(values < 0, negatives, numbers.other_counts[columns] - negatives)
        strengths = 1 + 1 / np.maximum(alike / handful(numbers.row_count), 1)
        is_refund = np.isin(columns, self.refunded) & (values < 0)
        # Nobody slips in so many columns of one row. It is another kind of row, such as a credit.
        is_free = is_wrong & ~np.isin(
            columns, [k for each in norms.equations for k in each.columns]
        )
        is_kind = np.bincount(rows, is_free, len(cells))[rows] >= _MANY_COLUMNS
        is_kind |= alike > np.maximum(
            _COMMON_SHARE * numbers.other_counts[columns], _FEWEST_REFUNDS
        )
        levels = np.where(is_refund | is_kind, Level.NOTED, Level.LIKELY)
        causes = np.where(is_refund, _REFUND, np.where(values < 0, _NEGATIVE, _POSITIVE))
        return Hits.of(rows, columns, is_wrong * strengths, levels, cause=causes)

    def explain(self, hit: Hit, say: Phrases) -> Clause:
        cell = say.cell(hit.row, hit.column)
        if hit.cause == _REFUND:
            count = f"{say.norms.numbers.negative_counts[hit.column]:,} of {say.fitted_count}"
            return Clause(f"{cell} looks like a refund, as in {count} rows")
        usual = say.usual(hit.row, hit.column)[2] + say.among(hit.row, hit.column)
        sign = "negative" if hit.cause == _NEGATIVE else "positive"
        return Clause(f"{cell} is {sign} (usually {usual})")


CHECK = Sign
