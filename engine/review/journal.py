"""Verdicts written down as they are given, so that a crash loses none.

The first line says what is being reviewed. Each later line holds the marks that changed.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.review.identity import Identity
from engine.review.marks import Mark, Review, Verdict
from engine.storage.records import from_json, to_json


@dataclass(frozen=True)
class Recovered:
    subject: Path  # The project, or else the table.
    review: Review


class Journal:
    def __init__(self, path: Path, subject: Path) -> None:
        self.path, self.subject = path, subject
        self._written: Review | None = None

    def record(self, review: Review) -> None:
        lines: list[object] = []
        before = self._written
        if before is None or (before.identity, before.elsewhere) != (
            review.identity,
            review.elsewhere,
        ):
            before = Review()
            identity = to_json(review.identity, str)
            elsewhere = [_entry(mark) for mark in review.elsewhere]
            lines.append(
                {"subject": str(self.subject), "identity": identity, "elsewhere": elsewhere}
            )
        changed = {
            row: _entry(m) for row, m in review.marks.items() if before.marks.get(row) is not m
        }
        lines.append(
            [*changed.items(), *((r, None) for r in before.marks if r not in review.marks)]
        )
        self._written = None  # Should this write fail, the next one starts afresh.
        with self.path.open("a", encoding="ascii") as file:
            file.write("".join("\n" + json.dumps(line) for line in lines))
            file.flush()
            os.fsync(file.fileno())
        self._written = review


def read_journal(path: Path) -> Recovered | None:
    head = None
    marks: dict[int, Any] = {}
    with suppress(OSError), path.open(encoding="ascii", errors="replace") as file:
        for text in file:
            try:
                line = json.loads(text)
            except ValueError:  # The crash came in the middle of this line.
                continue
            if isinstance(line, dict):
                head, marks = line, {}
            else:
                marks.update(line)
    if head is None:
        return None
    review = Review(
        from_json(head["identity"], Identity | None, NotImplemented),
        {row: _mark(*entry) for row, entry in marks.items() if entry},
        tuple(_mark(*entry) for entry in head["elsewhere"]),
    )
    return Recovered(Path(head["subject"]), review)


def _entry(mark: Mark) -> tuple[str, str, int, str, str]:
    return mark.row_id, mark.digest, mark.row, mark.verdict, mark.note


def _mark(row_id: str, digest: str, row: int, verdict: str, note: str) -> Mark:
    return Mark(row_id, digest, row, Verdict(verdict), note)
