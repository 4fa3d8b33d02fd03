"""An Excel export beside pandas' `to_excel`, and beside XlsxWriter given the bare cells."""

import tempfile
from pathlib import Path

import pandas as pd
import xlsxwriter

from engine.analysis.run import analyse
from engine.analysis.settings import Settings
from engine.export.rows import export_rows
from engine.reading.files import read_table
from tests.benchmarks.tables import payments
from tests.benchmarks.timing import best_seconds, print_ratio

ROWS = 20_000


def write_bare(path, rows):
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for k, row in enumerate(rows):
            sheet.write_row(k, 0, row)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "payments.csv"), Path(folder, "out.xlsx")
        pd.DataFrame(payments(ROWS)).to_csv(source, index=False)
        result = analyse(read_table(source), Settings())
        ours = best_seconds(lambda: export_rows(result, out, result.ranking.order))
        frame = pd.read_excel(out, engine="calamine")
        rows = frame.astype(object).fillna("").to_numpy().tolist()
        title = f"{ROWS:,} x {frame.shape[1]} to Excel"
        print_ratio(title, ours, "pandas", best_seconds(lambda: frame.to_excel(out, index=False)))
        print_ratio(title, ours, "bare XlsxWriter", best_seconds(lambda: write_bare(out, rows)))
