"""Checks the quotes of delimited text, and finds where its records end.

pyarrow accepts any quoting, so that one stray quote can swallow the rows after it.
"""

import re
from collections.abc import Iterable, Iterator

from engine.cells import arrow
from engine.core.errors import ReadError
from engine.reading import limits
from engine.reading.decoding import Lines, count_lines


class Quoting:
    def __init__(self, delimiter: str) -> None:
        ends = rf"\x{ord(delimiter):02x}\r\n"
        quoted = r'"[^"]*(?:""[^"]*)*"'
        bare = (
            rf' *(?:[^" {ends}][^{ends}]*)?' if delimiter != " " else rf'(?:[^"{ends}][^{ends}]*)?'
        )
        field = f"(?:{quoted}|{bare})[{ends}]"
        self._all_regular = rf"\A(?:{field})*\z"
        self._regular = re.compile(f"(?:{field})*+".encode())
        self._record = re.compile(rf"(?:(?:{quoted}|{bare})(?:[\r\n]+()|[{ends}]))*".encode())
        self._open = re.compile(rb' *"(?:[^"]++|"")*+\Z')
        end = f"(?=[{ends}])"
        self._padded = re.compile(f" *({quoted}) *{end}".encode())
        self._backslashed = re.compile(rf'"((?:[^"\\\r\n]|\\.)*+)"{end}'.encode())
        self._quotation = re.compile(f'(?: *"[^"{ends}]*"[^"{ends}]*)++{end}'.encode())

    def whole_records(self, pieces: Iterable[Lines]) -> Iterator[Lines]:
        """The same text with regular quoting, and never cut inside a quoted cell."""
        held = Lines(b"", 0, 0, 0.0)
        for piece in pieces:
            if held.data:
                piece = Lines(
                    held.data + piece.data, held.first, held.count + piece.count, piece.done
                )
            if self._is_regular(piece.data):
                held = piece._replace(data=b"")
                yield piece
                continue
            whole, rest = self._regularise(piece)
            count = count_lines(whole)
            held = Lines(rest, piece.first + count, piece.count - count, piece.done)
            if whole:
                yield Lines(whole, piece.first, count, piece.done)
        if held.data:
            opening = self._end_of(self._regular, held.data, 0)
            raise _never_closed(held.first + count_lines(held.data[:opening]))

    def _is_regular(self, data: bytes) -> bool:
        return b'"' not in data or bool(arrow.matches(arrow.one_cell(data), self._all_regular)[0])

    def _regularise(self, piece: Lines) -> tuple[bytes, bytes]:
        """The whole records, and the start of one that goes on in the next piece."""
        data, parts, start = piece.data, [], 0
        while (stop := self._end_of(self._regular, data, start)) < len(data):
            parts.append(data[start:stop])
            if self._open.match(data, stop):
                if len(data) - stop > limits.MOST_CELL_BYTES:
                    raise _never_closed(piece.first + count_lines(data[:stop]))
                done = b"".join(parts)
                records = self._record.match(done)
                end = max(records.start(1), 0) if records else 0
                return done[:end], done[end:] + data[stop:]
            if match := self._padded.match(data, stop):
                parts.append(match[1])
            elif match := self._backslashed.match(data, stop):
                inside = re.sub(rb'\\(["\\])', rb"\1", match[1])
                parts.append(b'"' + inside.replace(b'"', b'""') + b'"')
            elif match := self._quotation.match(data, stop):  # "Best" Ltd
                parts.append(b'"' + match[0].replace(b'"', b'""') + b'"')
            else:
                raise _never_closed(piece.first + count_lines(data[:stop]))
            start = match.end()
        return b"".join([*parts, data[start:]]), b""

    @staticmethod
    def _end_of(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
        match = pattern.match(data, start)
        return match.end() if match else start


def _never_closed(line: int) -> ReadError:
    return ReadError(
        f"Line {line} opens a quote that is not closed at the end of its cell. "
        'Close it, and write any quote inside the cell twice ("").'
    )
