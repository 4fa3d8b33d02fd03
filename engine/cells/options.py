"""What the user can say about how a file is to be read."""

import codecs
from dataclasses import dataclass

from engine.core.errors import SettingsError

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
    "mac-roman": "Western, old Mac",
    "cp850": "Western, DOS",
}
DECIMAL_MARKS = {".": "point", ",": "comma"}
DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class ImportOptions:
    """Whatever is None is worked out from the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal_mark: str | None = None
    header_row: int | None = None  # The line or sheet row, from 1. 0 says that there is none.
    date_order: str | None = None
    sheet: str | None = None
    skip_malformed: bool | None = None  # Otherwise, one such row has the file refused.
    renames: tuple[tuple[str, str], ...] | None = None  # A file's name for a column, and ours.

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise SettingsError(
                    f"{self.encoding!r} is not a known encoding. Try utf-8, utf-16 or cp1252."
                ) from None
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise SettingsError(
                f"The delimiter must be one plain character, such as ; or a tab, not {mark!r}."
            )
        if self.decimal_mark not in (None, *DECIMAL_MARKS):
            raise SettingsError(f"The decimal mark is '.' or ',', not {self.decimal_mark!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise SettingsError("The header row counts from 1, or is 0 if there is none.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise SettingsError(f"The date order is dmy, mdy or ymd, not {self.date_order!r}.")
