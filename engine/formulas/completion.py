"""What could finish the word that is being typed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.formulas import syntax
from engine.formulas.functions import FUNCTIONS, Function
from engine.formulas.writing import spell_name

# The parser's own words, and those that are not finished yet.
_WORD = re.compile(
    rf"""(?P<value>{syntax.TEXT}|{syntax.NUMBER})|["'“„].*|(?P<closed>{syntax.BRACKETED_NAME})"""
    rf"|\[(?P<open>.*)|(?P<bare>{syntax.BARE_NAME})|(?P<sign>\S)",
    re.DOTALL,
)
_REST_OF_BARE = re.compile(r"[\w.]*")
_REST_OF_BRACKETED = re.compile(r"(?:[^\[\]]*\])?")
_MOST_OFFERS = 200


class Offer(NamedTuple):
    text: str
    label: str
    start: int  # `text` takes the place of what is from here to `end`.
    end: int


def offers(text: str, cursor: int, names: Sequence[str], is_asked: bool = False) -> list[Offer]:
    """Columns, then functions. Before a word is begun there are none, unless it `is_asked`."""
    words = list(_WORD.finditer(text, 0, cursor))
    last = words[-1] if words and words[-1].end() == cursor else None
    if last and last.lastgroup == "open":
        typed = last["open"].replace("]]", "]")
        return _columns(names, typed, last.start(), _end(_REST_OF_BRACKETED, text, cursor))
    if last is None or last.lastgroup == "sign":
        return _either(names, "", cursor, cursor) if is_asked else []
    if last.lastgroup != "bare":
        return []
    end, first = _end(_REST_OF_BARE, text, cursor), len(words) - 1
    while first and _is_name(words[first - 1]):  # Annual sal, typed without its bracket.
        first -= 1
    if first < len(words) - 1:
        start = words[first].start()
        return _columns(names, text[start:cursor], start, end)
    follows_value = first and (words[-2].lastgroup in ("value", "closed") or words[-2][0] == ")")
    return [] if follows_value else _either(names, last[0], last.start(), end)


def enclosing_function(text: str, cursor: int) -> Function | None:
    """The innermost one between whose brackets the cursor is."""
    opened: list[Function | None] = []
    previous = ""
    for word in (match[0] for match in _WORD.finditer(text, 0, cursor)):
        if word == "(":
            opened.append(None if syntax.is_keyword(previous) else FUNCTIONS.get(previous.lower()))
        elif word == ")":
            del opened[-1:]
        previous = word
    return next(filter(None, reversed(opened)), None)


def _is_name(word: re.Match[str]) -> bool:
    return word.lastgroup == "bare" and not syntax.is_keyword(word[0])


def _end(rest: re.Pattern[str], text: str, cursor: int) -> int:
    match = rest.match(text, cursor)
    return match.end() if match else cursor


def _either(names: Sequence[str], typed: str, start: int, end: int) -> list[Offer]:
    functions = [
        Offer(f"{name}(", function.signature, start, end)
        for name, function in FUNCTIONS.items()
        if name.startswith(typed.lower()) and not syntax.is_keyword(name)
    ]
    return _columns(names, typed, start, end) + functions


def _columns(names: Sequence[str], typed: str, start: int, end: int) -> list[Offer]:
    """Those that start so, and then those with a later word that does."""
    typed = typed.casefold()
    later = re.compile(rf"[\W_]{re.escape(typed)}")
    found = [name for name in names if name.casefold().startswith(typed)]
    found += [name for name in names if later.search(name.casefold())]
    unique = list(dict.fromkeys(found))[:_MOST_OFFERS]
    return [Offer(spell_name(name), name, start, end) for name in unique]
