"""A file's bytes, unpacked on the way if it is compressed or is a zip with one table."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from engine.core.errors import ReadError
from engine.core.wording import listed, quoted

ZIP_SIGN = b"PK\x03\x04"

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
# A .txt beside a .csv is its description.
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet"), (".txt", ".dat", ".tab")
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)


class Unpacked(NamedTuple):
    read: Callable[[int], bytes]
    packed_position: Callable[[], int]


@contextmanager
def unpacked(path: Path) -> Iterator[Unpacked]:
    with ExitStack() as stack:
        packed = stack.enter_context(path.open("rb"))
        file: IO[bytes] = packed
        start = packed.peek()
        try:
            if start.startswith(ZIP_SIGN):
                archive = stack.enter_context(zipfile.ZipFile(packed))
                file = stack.enter_context(archive.open(_only_table(archive)))
            for sign, opener in _OPENERS.items():
                if start.startswith(sign):
                    file = stack.enter_context(opener(packed))
            yield Unpacked(file.read, packed.tell)
        except (*_DAMAGE, NotImplementedError) as error:
            raise ReadError(
                f"It is damaged, or packed in an unusual way ({quoted(str(error), 80)})."
            ) from None


def is_plain_zip(path: Path) -> bool:
    """Whether it is a whole zip file, and no workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            return path.suffix.lower() != ".xlsx" and _WORKBOOK_PARTS.isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        return path.suffix.lower() == ".zip"


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    files = {
        path: member
        for member in archive.infolist()
        if not (member.is_dir() or (path := PurePosixPath(member.filename)).name.startswith("."))
    }
    kinds = ([path for path in files if path.suffix.lower() in some] for some in _TABLE_SUFFIXES)
    tables = next(filter(None, kinds), list(files))
    if len(tables) != 1:
        names = listed([quoted(path.name) for path in tables]) if tables else "no file"
        raise ReadError(f"It holds {names}. Unpack it, and open one table.")
    if files[tables[0]].flag_bits & 1:
        raise ReadError("It is protected by a password. Unpack it first.")
    return files[tables[0]]
