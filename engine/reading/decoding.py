"""A text file's bytes as UTF-8, in pieces that end with a line."""

import codecs
from collections.abc import Generator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from engine.cells import arrow
from engine.core.errors import ReadError
from engine.core.libraries import load_library
from engine.reading import limits

_DETECTED = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ADVICE = "Choose its encoding in the import options."


class Lines(NamedTuple):
    data: bytes
    first: int  # The number of the first line.
    count: int  # type: ignore[assignment]
    done: float


def count_lines(data: bytes) -> int:
    """LF, CR and CRLF each end one."""
    codes = np.frombuffer(data, np.uint8)
    feeds = codes == ord("\n")
    if b"\r" not in data:
        return int(np.count_nonzero(feeds))
    returns = codes == ord("\r")
    return int(np.count_nonzero(feeds | returns) - np.count_nonzero(returns[:-1] & feeds[1:]))


class TextFile:
    def __init__(self, path: Path, encoding: str | None, earlier: str | None) -> None:
        self._code_page = earlier if earlier and not earlier.startswith("utf") else "cp1252"
        self.path, self.size = path, path.stat().st_size
        # None for as long as the file is plain ASCII, which says nothing about the rest.
        self.encoding = encoding and codecs.lookup(encoding).name

    def lines(self, piece_bytes: int) -> Generator[Lines, None, None]:
        held, line = b"", 1
        decoder = None
        with self.path.open("rb") as file:
            while True:
                at_start = file.tell() == 0
                data = _read_piece(file, piece_bytes)
                is_last = len(data) < piece_bytes
                if self.encoding is None and (not data.isascii() or (at_start and b"\0" in data)):
                    self.encoding = _detect(data + b"\n\n" * is_last, self._code_page)
                if self.encoding not in (None, "utf-8"):
                    decoder = decoder or self._decoder()
                    data = self._recode(decoder, data, is_last, line + count_lines(held))
                data = held + (data.removeprefix(codecs.BOM_UTF8) if at_start else data)
                if is_last and data and not data.endswith((b"\n", b"\r")):
                    data += b"\n"
                # A CR at the very end may be the first half of a CRLF.
                end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, len(data) - (not is_last))) + 1
                data, held = data[:end], data[end:]
                if len(held) > limits.MOST_ROW_BYTES:
                    raise ReadError(
                        f"Line {line + count_lines(data)} is longer than "
                        f"{limits.MOST_ROW_BYTES // 10**6} MB, which is the limit."
                    )
                if self.encoding == "utf-8" and not _is_utf8(data):
                    self._recode(self._decoder(), data, True, line)  # Raises, naming the line.
                if data:
                    count = count_lines(data)
                    yield Lines(data, line, count, 1.0 if is_last else file.tell() / self.size)
                    line += count
                if is_last:
                    return

    def _decoder(self) -> codecs.IncrementalDecoder:
        return codecs.getincrementaldecoder(self.encoding or "utf-8")()

    def _recode(
        self, decoder: codecs.IncrementalDecoder, data: bytes, is_last: bool, line: int
    ) -> bytes:
        try:
            return decoder.decode(data, is_last).encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(error.encoding.replace("charmap", "l1"))
                line += count_lines(before.encode())
            raise ReadError(f"Line {line} is not {self.encoding} text. {_ADVICE}") from None


def _read_piece(file: BinaryIO, size: int) -> bytes:
    """A little more than `size`, up to a line feed, which saves copying the piece to cut it."""
    start = file.tell()
    file.seek(start + size)
    rest = len(file.readline(size // 16))
    file.seek(start)
    return file.read(size + rest)


def _is_utf8(data: bytes) -> bool:
    return arrow.try_cast(arrow.one_cell(data), pa.string()) is not None


def _detect(data: bytes, code_page: str) -> str:
    """Text that is not Unicode is in `code_page`. A last byte may be taken for half a character."""
    load_library("chardet")
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=_DETECTED)
    if found["encoding"] is None:
        raise ReadError(f"It is binary data, or text in an unusual encoding. {_ADVICE}")
    name = codecs.lookup(found["encoding"]).name
    return code_page if name == "cp1252" else name
