"""The grammar's words and limits, which writing and editing share with the parser."""

import re

MOST_CHARACTERS = 1_000_000
MOST_WORDS = 2_000  # Names, values and signs, apart from those in lists.
MOST_CHOICES = 50_000  # In all lists together.
MOST_DEPTH = 50

KEYWORDS = ("and", "or", "not", "in", "true", "false")
BARE_NAME = r"[^\W\d][\w.]*"
BRACKETED_NAME = r"\[(?:[^\]]|\]\])*+\]"
TEXT = r""""(?:[^"]|"")*+"|'(?:[^']|'')*+'|[“„][^“”]*[“”]"""
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?%?"


def is_keyword(word: str) -> bool:
    return bool(re.fullmatch("|".join(KEYWORDS), word, re.IGNORECASE))
