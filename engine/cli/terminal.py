"""Lines of text and a progress bar on the terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from engine.core.progress import SILENT, Progress

_BAR_WIDTH = 24
_LINE_WIDTH = 64
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(line: str = "", stream: TextIO | None = None) -> None:
    """Print one line. A file's own text can neither break it nor steer the terminal."""
    _clear_bar()
    with suppress(OSError):  # The reader, such as `head`, has had enough.
        print(_CONTROL_CHARACTERS.sub(" ", line), file=stream or sys.stdout, flush=True)


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    shown = ""

    def draw(step: str, done: float) -> None:
        nonlocal shown
        filled = round(done * _BAR_WIDTH)
        line = f"{step:<20.20} [{'#' * filled:<{_BAR_WIDTH}}] {done:4.0%}"
        if line != shown:
            shown = line
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield Progress(draw) if _is_terminal() else SILENT
    finally:
        _clear_bar()


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _clear_bar() -> None:
    if _is_terminal():
        print(f"\r{'':{_LINE_WIDTH}}\r", end="", file=sys.stderr, flush=True)
