"""Twelve files beside one, and how soon a filter or a formula shows, at 1,000,000 rows.

xvfb-run -a python -m tests.benchmarks.knowledge [ROWS]
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from engine.reading.several import parts_of, read_parts
from gui.state import recipe_edits
from tests.benchmarks.findings import timed
from tests.benchmarks.pictures import Bench
from tests.benchmarks.tables import payments
from tests.benchmarks.timing import best_seconds

FILTERS = {
    "channel": 'channel in ("card", "cheque")',
    "supplier": 'contains(supplier, "Ltd")',
    "net": "net >= 100 and net <= 5000",
    "paid": 'paid >= date("2025-06-01")',
}
FORMULAS = {"rate": "tax / net", "days": "paid - invoiced", "late": "paid - invoiced > 30"}


def write_files(folder, row_count):
    table = pa.table(payments(row_count)).sort_by("invoiced")
    csv.write_csv(table, folder / "year.csv")
    (folder / "months").mkdir()
    for k, rows in enumerate(np.array_split(np.arange(row_count), 12)):
        csv.write_csv(table.take(rows), folder / "months" / f"{k + 1}.csv")
    return folder / "months", folder / "year.csv"


def shown(bench, act, is_there):
    """Milliseconds until the table has painted it, and seconds until all that follows is done."""
    start, rows = time.perf_counter(), bench.window.workspace.rows
    act()
    while not is_there(rows.model):
        bench.application.processEvents()
        time.sleep(0.0005)
    rows.view.viewport().repaint()
    painted = time.perf_counter() - start
    bench.wait(lambda: bench.document.jobs.is_idle)
    whole = time.perf_counter() - start
    bench.settle()
    return 1000 * painted, whole


def main(row_count):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ISOSCOPE_HOME"] = folder
        paths, bench = write_files(Path(folder), row_count), Bench()
        document = bench.document

        def open_in_window(path):
            bench.window.opener.open_path(path)
            bench.settle()

        for title, work in (
            ("Read", lambda p: read_parts(parts_of([p]))),
            ("Opened", open_in_window),
        ):
            twelve, one = (best_seconds(partial(work, path)) for path in paths)
            print(f"{title}: twelve files {twelve:.2f} s; one {one:.2f} s; {twelve / one:.2f}x")
        document.choose(None)
        bench.settle()
        for name, formula in FILTERS.items():
            act = partial(recipe_edits.set_filter, document, name, formula)
            painted, _ = shown(bench, act, lambda model: 0 < len(model.rows) < row_count)
            print(f"Filter {formula}: shown in {painted:.0f} ms")
            document.undo()
            bench.settle()
        for name, formula in FORMULAS.items():
            act = partial(recipe_edits.set_column, document, name, formula)
            painted, whole = shown(bench, act, lambda m, name=name: m.columns[-1].title == name)
            print(f"Column {formula}: shown in {painted:.0f} ms, analysed in {whole:.1f} s")
        whole, _ = timed(bench, partial(recipe_edits.set_rule, document, "", "days < 55"))
        print(f"A rule's breaches as a finding: {whole:.0f} ms")
        document.jobs.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
