"""The report's sections."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import numpy as np

from engine import __version__
from engine.analysis.result import Result
from engine.core.arrays import Integers
from engine.core.errors import SettingsError
from engine.core.features import Role
from engine.core.outputs import PAGE_START, Input, Kind, atomic_write
from engine.core.parameters import resolve
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import Rule
from engine.core.wording import counted, listed, shortened, show_number
from engine.detectors import find_method
from engine.evaluation.measures import evaluate, show_measure
from engine.export.report.figures import contour_map, evaluation_curves, histogram
from engine.export.report.markup import Child, facts, table, tag
from engine.review import Review
from engine.review.shortlist import Shortlist
from resources import FOLDER

MOST_LISTED_ROWS = 100
_ROWS_IF_NONE_FLAGGED = 5
_MOST_CELLS, _LONGEST_CELL, _MOST_NAMES = 10, 60, 100
_NOTHING_FROM_OUTSIDE = "default-src 'none'; style-src 'unsafe-inline'"


def write_report(
    result: Result,
    path: Path,
    source_hash: str,
    review: Review | None = None,
    progress: Progress = SILENT,
    inputs: Sequence[Input] = (),
) -> None:
    review, name = review or Review(), result.table.path.name
    shortlist = Shortlist(result.ranking, result.cut, review)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_NOTHING_FROM_OUTSIDE),
        tag("meta", name_="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Unusual rows in {name}"),
        tag("style", (FOLDER / "report.css").read_text("utf-8")),
    )
    written = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
    body = tag(
        "body",
        tag("p", f"Isoscope {__version__} · {written}", class_="quiet"),
        tag("h1", f"Unusual rows in {name}"),
        tag("p", f"{shortlist.summary}.", class_="lead"),
        tag("div", contour_map(result, progress.part(0, 0.7)), histogram(result), class_="figures"),
        *_row_sections(result, shortlist, progress.part(0.7, 0.9)),
        _evaluation_section(result),
        _section("Method", facts(_method_facts(result))),
        _section("File", facts(_file_facts(result, source_hash))),
    )
    progress(1)
    page = tostring(tag("html", head, body, lang="en"), encoding="unicode", method="html")
    with atomic_write(path, Kind.REPORT, [*result.table.inputs, *inputs]) as file:
        file.write(f"{PAGE_START}\n{page}\n".encode(errors="replace"))


def _section(title: str, *parts: Child, style: str = "whole") -> Element:
    return tag("section", tag("h2", title), *parts, class_=style)


def _row_sections(result: Result, shortlist: Shortlist, progress: Progress) -> list[Element]:
    flagged, review = shortlist.rows, shortlist.review
    top = flagged if len(flagged) else result.ranking.order[:_ROWS_IF_NONE_FLAGGED]
    title = "Flagged or confirmed rows" if shortlist.tally else "Flagged rows"
    title = title if len(flagged) else "The highest scores, none of them flagged"
    reviewed = np.setdiff1d(np.array(list(review.marks), np.intp), top[:MOST_LISTED_ROWS])
    sections = []
    for heading, rows in (title, top), ("Other reviewed rows", result.ranking.by_rank(reviewed)):
        if len(rows):
            more = f"The first {MOST_LISTED_ROWS} of {len(rows):,}. An export holds them all."
            notice = tag("p", more, class_="quiet") if len(rows) > MOST_LISTED_ROWS else None
            listing = _rows_table(result, review, rows[:MOST_LISTED_ROWS], progress)
            sections.append(_section(heading, notice, listing, style="long"))
    return sections


def _rows_table(result: Result, review: Review, rows: Integers, progress: Progress) -> Element:
    shown = [c for c in result.table.columns if result.roles[c.name] is not Role.IGNORED]
    cells = {column.name: column.cells(rows) for column in shown[:_MOST_CELLS]}
    lines: list[list[Child]] = []
    for k, (row, reason) in enumerate(
        zip(rows.tolist(), result.reasons(rows, progress), strict=True)
    ):
        values = [
            tag("span", tag("i", name), " ", shortened(texts[k], _LONGEST_CELL), " ")
            for name, texts in cells.items()
            if texts[k].strip()
        ]
        line: list[Child] = [
            f"{result.ranking.ranks[row]:,}",
            show_number(result.scores[row], 3),
            f"{result.table.source_rows[row]:,}",
            tag("div", tag("b", reason), tag("div", *values, class_="cells")),
        ]
        if mark := review.marks.get(row):
            verdict = tag("b", mark.verdict.title(), class_=mark.verdict)
            line.append(tag("div", verdict, tag("div", mark.note), class_="verdict"))
        lines.append(line if mark or not review.marks else [*line, None])
    titles = ["Rank", "Score", result.table.source.row_noun.title(), "Reason"]
    return table(titles + ["Verdict"] * bool(review.marks), lines, numbers=(0, 1, 2))


def _evaluation_section(result: Result) -> Element | None:
    title = "Against the labels"
    try:
        evaluation = evaluate(result)
    except SettingsError as error:
        return _section(title, tag("p", f"Not measured. {error}"))
    if evaluation is None:
        return None
    counts = evaluation.confusion
    confusion = [
        ["Outliers", f"{counts.true_positives:,}", f"{counts.false_negatives:,}"],
        ["Normal rows", f"{counts.false_positives:,}", f"{counts.true_negatives:,}"],
    ]
    measures = evaluation.measures
    curves = evaluation_curves(evaluation) if evaluation.curves.has_both_kinds else []
    return _section(
        title,
        tag("p", f"{evaluation.summary}."),
        table(["", "Flagged", "Not flagged"], confusion, numbers=(1, 2)),
        table(list(measures), [[*map(show_measure, measures.values())]], range(len(measures))),
        tag("div", *curves, class_="figures"),
    )


def _method_facts(result: Result) -> list[tuple[str, Child]]:
    settings, saved = result.settings, result.judged_by
    method, threshold = find_method(settings.method), settings.threshold
    values = resolve(method.parameters, settings.parameters)
    rule = {
        Rule.AUTOMATIC: "The saved cut" if saved else "Automatic",
        Rule.TOP: f"The top {counted(int(threshold.value), 'row')}",
        Rule.SHARE: f"The top {show_number(threshold.value * 100)}%",
        Rule.ABOVE: "Set by the analyst",
    }[threshold.rule]
    return [
        ("Method", f"{method.label}. {method.help}"),
        ("Fitted on", saved.source_name if saved else "This file"),
        *((p.label, p.show(values[p.name])) for p in method.parameters if p.applies(values)),
        ("Random seed", str(settings.seed)),
        ("Flagged", f"{rule}: scores above {show_number(result.cut.score)}"),
    ]


def _file_facts(result: Result, source_hash: str) -> list[tuple[str, Child]]:
    source = result.table
    by_role = {role: [n for n, its in result.roles.items() if its is role] for role in Role}
    notes = tag("ul", *(tag("li", note) for note in result.notes)) if result.notes else "None"
    sheet = f", sheet {name}" if (name := source.source.options.sheet) else ""
    return [
        ("Name", source.path.name + sheet),
        ("SHA-256", tag("code", source_hash)),
        ("Size", f"{counted(len(source), 'row')}, {counted(len(source.columns), 'column')}"),
        *(
            (f"{role} columns", listed(names, _MOST_NAMES))
            for role, names in by_role.items()
            if names
        ),
        ("Notes", notes),
    ]
