"""How soon a finding's rows and picture appear at 1,000,000 rows, and the longest stall.

xvfb-run -a python -m tests.benchmarks.findings [ROWS]
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.benchmarks.pictures import Bench
from tests.benchmarks.tables import payments

TARGET_MILLISECONDS = 100


def write_table(path, row_count):
    """Payments with errors for each kind of picture."""
    cells, rng = payments(row_count), np.random.default_rng(1)
    rows = iter(rng.permutation(row_count - 1)[:400].reshape(8, -1))
    cells["supplier"], cells["invoice"] = (cells[n].astype(object) for n in ("supplier", "invoice"))
    cells["total"][next(rows)] += 90
    cells["paid"][next(rows)] -= 140
    cells["invoiced"][next(rows)] = np.datetime64("2025-01-04")
    for factor, some in (40, next(rows)), (1e5, next(rows)), (-1, slice(None, None, 30)):
        for name in "net", "tax", "total":
            cells[name][some] = (cells[name][some] * factor).round(2)
    for row in next(rows):
        cells["supplier"][row] = "x" + cells["supplier"][row][1:]
    cells["directorate"][next(rows)] = "Adults"
    twins = next(rows)
    for column in cells.values():
        column[twins + 1] = column[twins]
    pq.write_table(pa.table(cells), path)


def timed(bench, act):
    """Milliseconds until all is drawn, and in the longest turn of the window's thread."""
    start = time.perf_counter()
    act()
    longest, quiet = time.perf_counter() - start, 0
    while quiet < 3:
        turn = time.perf_counter()
        bench.application.processEvents()
        longest = max(longest, time.perf_counter() - turn)
        quiet = quiet + 1 if bench.document.jobs.is_idle else 0
        time.sleep(0.0005)
    whole = time.perf_counter() - start
    bench.settle()
    return 1000 * whole, 1000 * longest


def main(row_count):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ISOSCOPE_HOME"] = folder
        write_table(path := Path(folder) / "payments.parquet", row_count)
        bench = Bench()
        document, commands = bench.document, bench.window.commands
        bench.window.opener.open_path(path)
        bench.settle()
        times = []
        for finding in [*document.agenda[1:], document.agenda[0]]:
            times.append(timed(bench, partial(document.choose, finding)))
            about = f"{finding.title} ({finding.check.picture}, {len(finding.rows):,} rows)"
            print(f"{about}: {times[-1][0]:.0f} ms, stall {times[-1][1]:.0f} ms", flush=True)
        whole, stalls = np.array(times).T
        print(
            f"Choosing a finding: median {np.median(whole):.0f} ms, slowest {whole.max():.0f} ms, "
            f"longest stall {stalls.max():.0f} ms; the target is {TARGET_MILLISECONDS} ms"
        )
        for name in "confirm", "confirm_finding", "mute_finding", "undo", "all_rows":
            print(
                "{}: {:.0f} ms, stall {:.0f} ms".format(name, *timed(bench, commands[name].trigger))
            )
        document.jobs.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
