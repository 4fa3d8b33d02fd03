"""Delimited text: the source's own bytes, with some fields replaced and some records left out."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from engine.cells import arrow
from engine.cells.options import ENCODINGS
from engine.core.arrays import Integers
from engine.core.errors import WriteError
from engine.core.progress import Progress
from engine.core.wording import quoted
from engine.export.cleaned.edits import ColumnEdits, Edits
from engine.export.cleaned.fields import Dialect
from engine.export.cleaned.raw_text import Piece, RawText
from engine.reading.delimited import DelimitedText
from engine.reading.packing import unpacked

_MOST_PIECE_ROWS = 32_768
_PIECE_EDITS = 65_536
_QUOTING = b"\"'\\ \t"
_PACKERS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb", preset=1),
}


class _Splices(NamedTuple):
    """Parts of a piece's UTF-8, and what takes the place of each in the file's own encoding."""

    starts: Integers
    ends: Integers
    new: list[bytes]


def write_delimited(
    path: Path,
    source: DelimitedText,
    edits: Edits,
    file: BinaryIO,
    target: Path,
    progress: Progress,
) -> None:
    """It is packed as the `target`'s name says."""
    dialect = Dialect(source.options.delimiter or ",", source.has_single_quotes)
    step = min(max(_PIECE_EDITS // max(len(edits.columns), 1), 1), _MOST_PIECE_ROWS)
    firsts = [1, *edits.lines[step::step].tolist()]
    with unpacked(path) as content, _packed(file, target) as write:
        text = RawText(content.read, source.options.encoding or "utf-8")
        line_ends = [end.encode(text.encoding) for end in ("\r\n", "\n", "\r")]
        write(text.mark)
        held = b""
        for k, (first, following) in enumerate(zip(firsts, [*firsts[1:], 0], strict=True)):
            progress(k / len(firsts))
            piece = text.take(following - first if following else None)
            lines = range(first, following or int(edits.lines[-1]) + 1)
            if cleaned := _Editor(path.name, dialect, piece, lines).cleaned(edits):
                write(held)
                held = cleaned
        # If the last record lacked a line end and was dropped, the one before it now lacks one.
        ends_with_drop = edits.lines[-1] in edits.drops.lines[-1:]
        if ends_with_drop and not piece.utf8.endswith((b"\r", b"\n")):
            held = held.removesuffix(next(filter(held.endswith, line_ends), b""))
        write(held)


@contextmanager
def _packed(file: BinaryIO, target: Path) -> Iterator[Callable[[bytes], object]]:
    suffix = target.suffix.lower()
    with ExitStack() as stack:
        if suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
            name = target.stem if Path(target.stem).suffix[1:].isalpha() else f"{target.stem}.csv"
            yield stack.enter_context(archive.open(name, "w", force_zip64=True)).write
        else:
            yield (
                stack.enter_context(_PACKERS[suffix](file)) if suffix in _PACKERS else file
            ).write


class _Editor:
    """Of one piece, which starts with a record and holds these `lines`."""

    def __init__(self, name: str, dialect: Dialect, piece: Piece, lines: range) -> None:
        self._name, self._dialect, self._piece, self._lines = name, dialect, piece, lines
        self._field_counts: dict[int, int] = {}  # Of the short records that have been filled up.
        if len(piece.starts) < len(lines):
            raise self._misfit(lines[len(piece.starts)])

    def cleaned(self, edits: Edits) -> bytes:
        splices = [self._dropped(edits.drops.lines), *map(self._replaced, edits.columns)]
        starts, ends, texts = zip(*splices, strict=True)
        new, raw = [text for some in texts for text in some], self._piece.raw
        if not new:
            return raw
        places = self._piece.raw_places(np.array([np.concatenate(starts), np.concatenate(ends)]))
        order = np.argsort(places[0], kind="stable")
        cuts, resumptions = places[:, order].tolist()
        parts = [b""] * (2 * len(new) + 1)
        parts[::2] = [raw[a:b] for a, b in zip([0, *resumptions], [*cuts, None], strict=True)]
        parts[1::2] = [new[k] for k in order.tolist()]
        return b"".join(parts)

    def _own(self, lines: Integers) -> tuple[slice, list[int]]:
        """Those of `lines` that are in this piece, and where each starts."""
        own = slice(*np.searchsorted(lines, (self._lines.start, self._lines.stop)).tolist())
        return own, self._piece.starts[lines[own] - self._lines.start].tolist()

    def _dropped(self, lines: Integers) -> _Splices:
        starts = self._own(lines)[1]
        records = map(self._dialect.record.match, repeat(self._piece.utf8), starts)
        ends = [record.end() for record in records if record]
        return _Splices(np.array(starts, int), np.array(ends, int), [b""] * len(starts))

    def _replaced(self, cells: ColumnEdits) -> _Splices:
        data, dialect = self._piece.utf8, self._dialect
        own, starts = self._own(cells.lines)
        texts = cells.new[own].to_pylist()
        matches = list(map(dialect.field(cells.position).match, repeat(data), starts))
        old = [match[1] if match else b"" for match in matches]
        joined = b"".join(old)
        self._check(joined, old, cells, own)
        spans = np.array([match.span(1) if match else (0, 0) for match in matches], int)
        has_quotes = b'"' in joined or b"'" in joined
        quotes = map(dialect.quotes_of, old) if has_quotes else repeat(("", ""), len(old))
        fields = [dialect.spell(text, *pair) for text, pair in zip(texts, quotes, strict=True)]
        for k, match in enumerate(matches):
            if not match:
                spans[k], fields[k] = self._appended(starts[k], cells.position, fields[k])
            elif (
                not (cells.position or fields[k]) and data[match.end() : match.end() + 1] in b"\r\n"
            ):
                fields[k] = '""'  # An empty line would be no record at all.
        firsts, ends = spans.reshape(-1, 2).T
        return _Splices(firsts, ends, self._encoded(fields, cells, own))

    def _appended(self, start: int, position: int, field: str) -> tuple[int, str]:
        """Where a short record ends, and what brings it up to the new field."""
        data, dialect = self._piece.utf8, self._dialect
        count = self._field_counts.get(start) or dialect.field_count(data, start)
        self._field_counts[start] = position + 1
        fields = [dialect.spell("")] * (position - count) + [field]
        record = dialect.record.match(data, start)
        assert record is not None
        return record.end(1), "".join(dialect.delimiter + each for each in fields)

    def _check(self, joined: bytes, found: list[bytes], cells: ColumnEdits, own: slice) -> None:
        """A field that is not the cell that was read must never be replaced."""
        expected = cells.old[own]
        if joined.translate(None, _QUOTING) != arrow.all_bytes(expected).translate(None, _QUOTING):
            for line, field, cell in zip(
                cells.lines[own], found, expected.to_pylist(), strict=True
            ):
                if field.translate(None, _QUOTING) != cell.encode().translate(None, _QUOTING):
                    raise self._misfit(line)

    def _misfit(self, line: int) -> WriteError:
        return WriteError(
            f"Line {line:,} of {self._name} does not hold the cells that were read from it. "
            "Check its quotes, and open the file again."
        )

    def _encoded(self, fields: list[str], cells: ColumnEdits, own: slice) -> list[bytes]:
        encoding, known = self._piece.encoding, {}
        for field in dict.fromkeys(fields):
            known[field] = field.encode(encoding, "replace")
            if known[field].decode(encoding) != field:  # Some code pages put in a look-alike.
                lost = next(c for c in field if c.encode(encoding, "replace").decode(encoding) != c)
                k, name = own.start + fields.index(field), ENCODINGS.get(encoding, "a code page")
                raise WriteError(
                    f"{quoted(cells.new[k].as_py())} cannot go in {quoted(cells.name)} on line "
                    f"{cells.lines[k]:,}: {self._name} is in {encoding} ({name}), "
                    f"which has no {quoted(lost)}. Change the value, or save the file as UTF-8."
                )
        return [known[field] for field in fields]
