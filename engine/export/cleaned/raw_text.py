"""A text file's lines as its own bytes and as UTF-8, with the places that match in the two."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Integers
from engine.core.errors import WriteError

_READ_BYTES = 2**20
_MARK = "\ufeff"


@dataclass(frozen=True, eq=False)
class Piece:
    raw: bytes
    utf8: bytes
    starts: Integers  # Of each line in `utf8`, and then of the line after the last.
    encoding: str

    def raw_places(self, places: Integers) -> Integers:
        """From places in `utf8`. Encoding the text again would not do, as some characters have
        two spellings in a code page."""
        if self.raw == self.utf8:
            return places
        points = np.frombuffer(self.utf8.decode().encode("utf-32-le"), np.uint32)
        used = np.flatnonzero(np.bincount(points))
        widths = np.zeros(used[-1] + 1, np.uint8)
        widths[used] = [len(chr(point).encode(self.encoding)) for point in used.tolist()]
        ends = np.append(0, np.cumsum(widths[points], dtype=np.int64))
        if ends[-1] != len(self.raw):
            raise _unsuitable(self.encoding)
        firsts = np.flatnonzero(np.frombuffer(self.utf8, np.uint8) & 0xC0 != 0x80)
        return ends[np.searchsorted(firsts, places)]


class RawText:
    def __init__(self, read: Callable[[int], bytes], encoding: str) -> None:
        start = read(_READ_BYTES)
        self.encoding = _with_byte_order(encoding, start)
        mark = _MARK.encode(self.encoding) if self.encoding.startswith(("utf", "gb18")) else b""
        self.mark = mark if start.startswith(mark) else b""
        self._read, self._decoder = read, codecs.getincrementaldecoder(self.encoding)()
        self._raw = start[len(self.mark) :]
        self._utf8 = self._decoder.decode(self._raw).encode()
        self._has_ended = False

    def take(self, line_count: int | None) -> Piece:
        """The next lines, or with None all the rest."""
        ends = _line_ends(self._utf8)
        # One more than is wanted, as the last CR may be the first half of a CRLF.
        while not self._has_ended and (line_count is None or len(ends) <= line_count):
            raw = self._read(max(_READ_BYTES, len(self._raw)))
            self._has_ended, seen = not raw, int(ends[-2]) if len(ends) > 1 else 0
            self._raw += raw
            self._utf8 += self._decoder.decode(raw, self._has_ended).encode()
            ends = np.append(ends[ends <= seen], seen + _line_ends(self._utf8[seen:]))
        if line_count is None or len(ends) < line_count:
            raw, utf8 = self._raw, self._utf8
        else:
            ends = ends[:line_count]
            utf8 = self._utf8[: ends[-1] if line_count else 0]
            size = len(utf8 if self.encoding == "utf-8" else utf8.decode().encode(self.encoding))
            raw = self._raw[:size]
        self._raw, self._utf8 = self._raw[len(raw) :], self._utf8[len(utf8) :]
        return Piece(raw, utf8, np.append(0, ends), self.encoding)


def _line_ends(data: bytes) -> Integers:
    """The place after each LF, CR and CRLF."""
    codes = np.frombuffer(data, np.uint8)
    is_end = codes == ord("\n")
    if b"\r" in data:
        is_end |= (codes == ord("\r")) & ~np.append(is_end[1:], False)
    return np.flatnonzero(is_end) + 1


def _with_byte_order(encoding: str, start: bytes) -> str:
    """A codec that neither reads nor writes a byte order mark."""
    if encoding.startswith(("utf-7", "iso2022", "hz")):  # A byte's meaning depends on earlier ones.
        raise _unsuitable(encoding)
    if encoding in ("utf-16", "utf-32"):
        is_big = start.startswith(_MARK.encode(f"{encoding}-be"))
        return f"{encoding}-{'be' if is_big else 'le'}"
    return encoding.removesuffix("-sig")


def _unsuitable(encoding: str) -> WriteError:
    return WriteError(f"Text in {encoding} cannot be cleaned in place. Save the file as UTF-8.")
