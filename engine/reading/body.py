"""The rows below the header, without those that are not data: blanks, totals and footers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from engine.cells import arrow
from engine.cells.blanks import SPACES, is_blank
from engine.cells.numbers import is_number
from engine.cells.tally import Tally
from engine.core.arrays import Flags
from engine.core.wording import counted
from engine.reading.layout import FileLayout, Kind
from engine.reading.source import Block, Source

# Whether a cell is the sum of a column's cells on all rows above a given one.
AddsUp = Callable[[int, str, int], bool]

_TAIL_ROWS = 12
_PARTING = "\x1f"
_NOTHING = f"[{SPACES}\x1a]*"
_ODD_START = np.isin(np.arange(256), [mark.encode()[0] for mark in SPACES + "\x1a=_*#`"])
_RULE = f"^[ {_PARTING}]*(?:[-=_*]{{4}}|```|-[ {_PARTING}]+-)[-=_*+ {_PARTING}]*$"
_SURELY_TOTAL = (
    r"(?i:(?:(?:grand|sub)[- ]?)?totals?(?: for .{1,40})?:?|.{1,40} (?:sub-?)?total:?"
    r"|(?:sum|summe|gesamt|gesamtsumme|zwischensumme|totaal|totale|somme|suma):?)"
)
# Among words, these could be a film or a rating.
_TOTAL = (
    rf"(?i:{_SURELY_TOTAL}|(?:(?:grand|sub)[- ]?)?totals?\b.{{1,40}}"
    r"|(?:average|mean|(?:opening|closing) balance):?)"
)


class Body:
    def __init__(self, source: Source, layout: FileLayout) -> None:
        self._source, self._layout = source, layout
        self._left_out: dict[str, Tally] = defaultdict(Tally)
        self._short = Tally()
        self._doubts: list[str] = []
        full = [k for k, share in enumerate(layout.fullness) if share >= 0.7]
        self._labels = [k for k in full if layout.kinds[k] is not Kind.NUMBER]
        # A row that is not data shows it in one of these, so only they are searched throughout.
        self._telling = (self._labels + [k for k in full if k not in self._labels])[:2] or [0]

    def blocks(self, adds_up: AddsUp | None = None) -> Iterator[Block]:
        """Without `adds_up`, this only looks ahead: it keeps the footer, and notes nothing."""
        layout = self._layout
        left_out = self._left_out if adds_up else defaultdict(Tally)
        held: list[Block] = []  # The last rows stay here until the end shows what they are.
        for block in self._source.blocks(layout.first_row, layout.width, len(layout.names)):
            block = Block(block.columns[: len(layout.names)], block.rows, block.short, block.done)
            if len(block) and block.rows[0] < layout.first_data_row:
                block = block.part(slice(np.searchsorted(block.rows, layout.first_data_row), None))
            block = block.only(~self._not_data(block, left_out))
            if len(block) >= _TAIL_ROWS:
                yield from self._counted(held, adds_up)
                held = []
            held += [block] * bool(len(block))
        yield from self._counted(self._without_footer(held, adds_up) if adds_up else held, adds_up)

    def notes(self) -> list[str]:
        noun = self._source.row_noun
        notes = [
            f"Left out {counted(tally.count, kind)}: {tally.places(noun)}."
            for kind, tally in self._left_out.items()
            if tally.count
        ]
        if self._short.count:
            notes.append(
                f"Fewer fields than the header on {self._short.places(noun)}. The last cells count "
                "as blank, so check that none is missing from the middle."
            )
        return notes + self._doubts

    def _counted(self, blocks: list[Block], adds_up: AddsUp | None) -> list[Block]:
        for block in blocks if adds_up else ():
            self._short.add(block.short, block.rows)
        return blocks

    def _not_data(self, block: Block, left_out: dict[str, Tally]) -> Flags:
        header = self._layout.header
        suspect = np.zeros(len(block), bool)
        for k in self._telling:
            suspect |= _is_suspect(block.columns[k], header[k].strip() if header else "")
        if not suspect.any():
            return suspect
        suspects = block.only(suspect)
        text = arrow.joined(suspects.columns, _PARTING)
        kinds = {
            "blank row": arrow.matches(text, f"^[{_PARTING}{SPACES}\x1a]*$"),
            "ruled line": arrow.matches(text, _RULE),
            "repeated header": self._repeats_header(suspects),
            "comment": suspects.short & arrow.matches(text, r"^#[^0-9]"),
            "total row": self._is_subtotal(suspects, text),
        }
        found = np.zeros(len(suspects), bool)
        for kind, chosen in kinds.items():
            left_out[kind].add(chosen & ~found, suspects.rows)
            found |= chosen
        suspect[suspect] = found
        return suspect

    def _repeats_header(self, block: Block) -> Flags:
        header = self._layout.header
        # In a lone column of words, the header's word may just as well be a value.
        same = np.full(len(block), len(header) > 1 or (bool(header) and not self._labels))
        for name, text in zip(header, block.columns, strict=False):
            if not same.any():
                break
            same &= arrow.matches(text, f"^\ufeff? *{_literal(name.strip())} *$")
        return same

    def _is_subtotal(self, block: Block, text: arrow.Strings) -> Flags:
        """A word such as Total, then only numbers, and blanks where other rows have labels."""
        found = _starts_with(text, _TOTAL)
        if not found.any():
            return found
        columns = block.only(found).columns
        filled = np.array([~is_blank(cells) for cells in columns])
        numbers = np.array([is_number(cells) for cells in columns])
        labels = filled[self._labels].sum(axis=0)
        has_gap = (~filled[self._labels or self._telling]).any(axis=0)
        among_words = np.array(self._layout.kinds)[filled.argmax(axis=0)] == Kind.WORD
        is_named = ~among_words | _starts_with(arrow.where(text, found), _SURELY_TOTAL)
        found[found] = is_named & ((filled & ~numbers).sum(axis=0) == 1) & (labels <= 1) & has_gap
        return found

    def _without_footer(self, blocks: list[Block], adds_up: AddsUp) -> list[Block]:
        places = [(block, k) for block in blocks for k in range(len(block))[-_TAIL_ROWS:]]
        footer: list[tuple[str, int]] = []
        for block, k in reversed(places[1:][-_TAIL_ROWS:]):
            if (kind := self._footer_kind(block, k, adds_up)) is None:
                break
            footer.append((kind, int(block.rows[k])))
        for kind, row in reversed(footer):
            self._left_out[kind].note(row)
        if footer:
            blocks = [block.only(block.rows < footer[-1][1]) for block in blocks]
        return [block for block in blocks if len(block)]

    def _footer_kind(self, block: Block, position: int, adds_up: AddsUp) -> str | None:
        row, cells = block.record(position)
        kinds, text = self._layout.kinds, arrow.strings(cells)
        filled, numeric = ~is_blank(text), is_number(text)
        numbers, words = np.flatnonzero(numeric), np.flatnonzero(filled & ~numeric)
        totals = [k for k in words if re.fullmatch(_TOTAL, cells[k].strip())]
        unlabelled = bool(self._labels) and not filled[self._labels].any()
        if numbers.size and (totals or unlabelled):
            if len(totals) == len(words) == 1 and kinds[totals[0]] is not Kind.WORD:
                return "total row"
            if any(adds_up(int(k), cells[k], row) for k in numbers[-3:]):
                return "total row"
            if totals and totals[0] == np.argmax(filled):
                self._doubts.append(
                    f"The {self._source.row_noun} {row} is named like a total, but is not the sum "
                    "of the rows above. It was kept."
                )
        if len(words) == filled.sum() == 1 and self._layout.fullness.sum() > 1.5:
            cell, kind = cells[words[0]].strip(), kinds[words[0]]
            is_prose = bool(re.search(r"[^\W\d_]{3}", cell)) and (
                kind is Kind.NUMBER or len(cell.split()) >= 4 or (cell.count(" ") and ":" in cell)
            )
            if is_prose or (kind is Kind.DATE and not re.search("[0-9]", cell)):
                return "footer row"
        return None


def _starts_with(rows: arrow.Strings, pattern: str) -> Flags:
    """Whether the first filled cell of each joined row matches."""
    within_cell = pattern.replace(".{", f"[^{_PARTING}]{{")
    return arrow.matches(rows, f"^[ {_PARTING}]*{within_cell} *{_PARTING}")


def _is_suspect(text: arrow.Strings, name: str) -> Flags:
    """Cells that are empty, a rule, a comment or the column's name."""
    # Lengths and first bytes clear nearly all cells, far sooner than the pattern would.
    first, sizes, own = arrow.byte_at(text, 0), arrow.lengths(text), name.encode()
    suspect = _ODD_START[first] | (sizes == 0)
    suspect |= (first == ord("-")) & (arrow.byte_at(text, 1) == ord("-"))
    if own:
        suspect |= (first == own[0]) & (sizes >= len(own)) & (sizes <= len(own) + 1)
    if suspect.any():
        pattern = f"^{_NOTHING}(?:{_literal(name)} *$|$|[-=_*`]{{3}}|#)"
        suspect[suspect] = arrow.matches(arrow.where(text, suspect), pattern)
    return suspect


def _literal(text: str) -> str:
    """As an RE2 pattern."""
    return "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)
