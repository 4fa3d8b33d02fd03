"""Verdicts written down as they are given, so that a crash loses none.

The first line says what is being reviewed. Each line holds the marks that changed.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.project.records import from_json, to_json
from engine.review.identity import Identity
from engine.review.marks import Mark, Review, Verdict


@dataclass(frozen=True)
class Recovered:
    subject: Path  # The project, or else the table.
    review: Review


class Journal:
    def __init__(self, path: Path, subject: Path) -> None:
        self.path, self.subject = path, subject
        self._written: Review | None = None

    def record(self, review: Review) -> None:
        line: dict[str, object] = {}
        before = self._written
        if before is None or (before.identity, before.elsewhere) != (
            review.identity,
            review.elsewhere,
        ):
            before = Review()
            line = {
                "subject": str(self.subject),
                "identity": to_json(review.identity, str),
                "elsewhere": [_entry(mark) for mark in review.elsewhere],
            }
        line["marks"] = [
            *(
                (row, _entry(m))
                for row, m in review.marks.items()
                if before.marks.get(row) is not m
            ),
            *((row, None) for row in before.marks if row not in review.marks),
        ]
        self._written = None  # Should this write fail, the next one starts afresh.
        with self.path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps(line))
            file.flush()
            os.fsync(file.fileno())
        self._written = review


def read_journal(path: Path) -> Recovered | None:
    """None if nothing can be made of it, so that a damaged journal keeps no file from opening."""
    head: dict[str, Any] = {}
    marks: dict[int, Any] = {}
    try:
        for text in path.read_bytes().splitlines():
            try:
                line = json.loads(text)
            except ValueError:  # The crash came in the middle of this line.
                continue
            if "subject" in line:
                head, marks = line, {}
            marks.update(line["marks"])
        review = Review(
            from_json(head["identity"], Identity | None, NotImplemented),
            {row: _mark(*entry) for row, entry in marks.items() if entry},
            tuple(_mark(*entry) for entry in head["elsewhere"]),
        )
        return Recovered(Path(head["subject"]), review)
    except (OSError, LookupError, TypeError, ValueError):
        return None


def _entry(mark: Mark) -> tuple[str, str, int, str, str, bool]:
    return mark.row_id, mark.digest, mark.row, mark.verdict, mark.note, mark.shares_id


def _mark(row_id: str, digest: str, row: int, verdict: str, note: str, shares_id: bool) -> Mark:
    return Mark(row_id, digest, row, Verdict(verdict), note, shares_id)
