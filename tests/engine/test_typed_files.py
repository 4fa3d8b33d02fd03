import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from engine.cells.options import ImportOptions
from engine.core.errors import ReadError
from engine.core.features import Role
from engine.reading import limits, workbook
from engine.reading.files import read_table


def first_row(table):
    return [column.cells(np.array([0]))[0] for column in table.columns]


@pytest.fixture
def report(tmp_path):
    """A cover sheet, then a table that starts in C3 under a title and ends in a total."""
    path = tmp_path / "report.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover").write_column(0, 0, ["Remark", "Made by the till"])
        sheet = book.add_worksheet("Sales")
        padded, day = (book.add_format({"num_format": code}) for code in ("0000", "d mmm yy"))
        sheet.write("C3", "Sales in March")
        sheet.write_row("C5", ["ticket", "day", "weight", "paid", "fee"])
        for k in range(10):
            sheet.write(5 + k, 2, 27 + k, padded)
            sheet.write(5 + k, 3, date(2025, 3, 1 + k), day)
            sheet.write_row(5 + k, 4, [1.125 + k, k % 2 == 0, f"{k},5"])
        sheet.write_formula("G15", "=1/0", None, "#DIV/0!")
        sheet.write("C16", "Total")
        sheet.write_formula("E16", "=SUM(E6:E15)", None, 56.25)
    return path


@pytest.mark.parametrize("is_large", [False, True])
def test_a_workbook_reads_as_its_sheet_shows(report, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(workbook, "_MOST_BYTES_IN_PROCESS", 0)
    table = read_table(report)
    assert first_row(table) == ["0027", "2025-03-01", "1.125", "TRUE", "0,5"]
    assert table.column("weight").numbers()[0] == 1.125 and table.column("fee").numbers()[0] == 0.5
    assert table.source_rows.tolist() == list(range(6, 16))
    assert table.source.sheets == ("Cover", "Sales") and table.source.options.sheet == "Sales"
    said = " ".join(table.notes)
    assert all(
        x in said for x in ("not 'Cover'", "row 3", "total row: row 16", "'#DIV/0!' on row 15")
    )


def test_the_sheet_can_be_chosen(report):
    assert read_table(report, ImportOptions(sheet="Cover")).names == ["Remark"]
    assert read_table(report, earlier=ImportOptions(sheet="Cover")).names == ["Remark"]
    assert read_table(report, earlier=ImportOptions(sheet="Gone")).source.options.sheet == "Sales"
    with pytest.raises(ReadError, match="no sheet 'Costs', only 'Cover' and 'Sales'"):
        read_table(report, ImportOptions(sheet="Costs"))


def test_workbooks_past_the_limits_are_refused(report, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", 1)
    with pytest.raises(ReadError, match="row 1,048,576 and column 16,384"):
        read_table(tmp_path / "corner.xlsx")
    monkeypatch.setattr(limits, "MOST_UNPACKED_WORKBOOK_BYTES", 1000)
    with pytest.raises(ReadError, match="unpacks to"):
        read_table(report)


def test_formatting_in_a_far_corner_is_no_obstacle(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["a", 1.5, 2.5])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert read_table(tmp_path / "a.xlsx").column("a").numbers().tolist() == [1.5, 2.5]


def test_damaged_files(report, tmp_path):
    report.write_bytes(report.read_bytes()[:2000])
    with zipfile.ZipFile(tmp_path / "other.xlsx", "w") as archive:
        archive.writestr("a.txt", "a")
    (tmp_path / "cut.parquet").write_bytes(b"PAR1\x15\x04 and no more")
    for path in report, tmp_path / "other.xlsx", tmp_path / "cut.parquet":
        with pytest.raises(ReadError, match="damaged"):
            read_table(path)


def test_the_old_workbook_format():
    table = read_table(Path(__file__).with_name("sales.xls"))
    assert first_row(table) == ["0001", "2025-03-01", "Café", "1.125"] and len(table) == 5


def test_text_that_is_named_like_a_workbook(tmp_path):
    (tmp_path / "export.xls").write_text("a\tb\n1.5\t2\n")
    assert first_row(read_table(tmp_path / "export.xls")) == ["1.5", "2"]


def test_parquet_keeps_values_and_types_through_an_export(tmp_path):
    from engine.analysis.run import analyse
    from engine.analysis.settings import Settings
    from engine.export.rows import export_rows

    source = pa.table(
        {
            "card": [4 * 10**18 + k * k for k in range(3)],
            "amount": [0.1 + 0.2, None, 1.125],
            "fee": [Decimal("1.250")] * 3,
            "at": [datetime(2025, 3, 1, 10, k, tzinfo=UTC) for k in range(3)],
            "paid": [True, False, None],
            "tags": [["a"], [], None],
        }
    )
    pyarrow.parquet.write_table(source, tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert first_row(table) == [
        *("4000000000000000000", "0.30000000000000004", "1.250"),
        *("2025-03-01 10:00:00Z", "true", '["a"]'),
    ]
    assert [c.role for c in table.columns[:4]] == [Role.ID, Role.NUMBER, Role.NUMBER, Role.DATE]
    export_rows(analyse(table, Settings(method="forest")), tmp_path / "b.parquet", np.arange(3))
    kept = source.column_names[:5]
    assert pyarrow.parquet.read_table(tmp_path / "b.parquet", columns=kept) == source.select(kept)
