"""Finds a field in a record as the reader does, and writes another in the same quotes."""

import re
from functools import lru_cache


class Dialect:
    """Its patterns match UTF-8, from the start of a record."""

    def __init__(self, delimiter: str, has_single_quotes: bool) -> None:
        self.delimiter, self._has_single_quotes = delimiter, has_single_quotes
        ends = rf"\x{ord(delimiter):02x}\r\n"
        end, self._pad = f"(?![^{ends}])", " \t".replace(delimiter, "")
        spaces = " *" * (delimiter != " ")
        # In the order in which `engine.reading.quoting` tries them.
        in_quotes = [rf"{spaces}'(?:''|\\'|[^\r\n])*?'{spaces}"] * has_single_quotes + [
            f'[{self._pad}]*"[^"]*+(?:""[^"]*+)*+"[{self._pad}]*',
            r'"(?:[^"\\\r\n]|\\.)*+"',
        ]
        self._in_quotes = re.compile("|".join(in_quotes).encode())
        self._field = f"(?>(?:{'|'.join(in_quotes)}){end}|[^{ends}]*+)"
        # Where spaces separate the cells, several in a row only line them up.
        self._start, self._between = "", rf"\x{ord(delimiter):02x}"
        if delimiter == " ":
            self._start, self._between = " *+", r" ++(?=[^\r\n])"
        self.spell = lru_cache(2**16)(self._spell)
        fields = f"{self._start}{self._field}(?:{self._between}{self._field})*+"
        self.record = re.compile(rf"({fields}) *(?:\r\n|\r|\n)?".encode())

    def field(self, position: int) -> re.Pattern[bytes]:
        """Its group is that field. It does not match a record that is too short."""
        before = f"(?:{self._field}{self._between}){{{position}}}"
        return re.compile(f"{self._start}{before}({self._field})".encode())

    def field_count(self, data: bytes, start: int) -> int:
        skip, count = re.compile(f"{self._start}{self._field}{self._between}".encode()), 1
        while match := skip.match(data, start):
            start, count = match.end(), count + 1
        return count

    def quotes_of(self, field: bytes) -> tuple[str, str]:
        """What stands before and after its text, if it is in quotes."""
        if not self._in_quotes.fullmatch(field):
            return "", ""
        pad = self._pad.encode()
        before, after = len(field) - len(field.lstrip(pad)), len(field.rstrip(pad))
        return field[: before + 1].decode(), field[after - 1 :].decode()

    def _spell(self, text: str, before: str = "", after: str = "") -> str:
        quote = after[:1]
        if not quote and not self._needs_quotes(text):
            return text
        quote = quote or ("'" if self._has_single_quotes else '"')
        if quote == "'" and re.search(r"[\\\r\n]", text):
            quote = '"'
        return before[:-1] + quote + text.replace(quote, 2 * quote) + quote + after[1:]

    def _needs_quotes(self, text: str) -> bool:
        if not text:
            return self.delimiter == " "
        is_opening = self._has_single_quotes and text.lstrip().startswith("'")
        return is_opening or any(mark in text for mark in self.delimiter + '"\r\n')
