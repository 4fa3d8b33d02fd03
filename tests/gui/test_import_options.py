import xlsxwriter

from gui.dialogs.import_options import ImportDialog


def dialog_of(app):
    app.settle()
    return next(d for d in app.window.findChildren(ImportDialog) if d.isVisible())


def first_row(dialog):
    return [dialog.preview.index(0, k).data() for k in range(dialog.preview.columnCount())]


def test_the_preview_follows_each_choice_and_open_applies_them(app, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Till\nday;amount\n03/04/2025;1.250\n05/06/2025;950\n07/02/2025;2.100\n")
    app.open(path)
    app.run("import_options")
    dialog = dialog_of(app)
    assert first_row(dialog) == ["3 Apr 2025", "1250"]
    assert dialog.choosers["delimiter"].currentText() == "Automatic (semicolon)"
    assert dialog.choosers["header_row"].currentText() == "Automatic (line 2)"
    assert "day first or month first" in dialog.notes.text()

    dialog.choosers["date_order"].choose("mdy")
    dialog.choosers["decimal_mark"].choose(".")
    app.settle()
    assert first_row(dialog) == ["4 Mar 2025", "1.25"] and "month" not in dialog.notes.text()
    dialog.as_written.click()
    assert first_row(dialog) == ["03/04/2025", "1.250"]

    dialog.open_button.click()
    app.settle()
    assert app.document.table.column("amount").numbers().tolist() == [1.25, 950, 2.1]


def test_a_refused_file_shows_its_problem_and_the_open_data_stays(app, tmp_path):
    before = app.open({"x": [1.5, 2.5, 9.5]})
    path = tmp_path / "bad.csv"
    path.write_text("a,b\n1,2\n3,4\n5,6,7\n")
    app.open(path)
    app.answer("Import options…")
    dialog = dialog_of(app)
    assert "Line 4 has 3 fields" in dialog.notes.text() and not dialog.open_button.isEnabled()
    assert first_row(dialog) == ["a", "b", ""]
    dialog.reject()
    app.settle()
    assert app.document.result is before


def test_a_sheet_is_chosen(app, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in "North", "South":
            book.add_worksheet(name).write_column(0, 0, [name.lower(), 1.5, 2.5, 9.5])
    app.open(tmp_path / "a.xlsx")
    app.run("import_options")
    dialog = dialog_of(app)
    assert not dialog.choosers["delimiter"].isVisible()
    dialog.choosers["sheet"].choose("South")
    dialog.open_button.click()
    app.settle()
    assert app.document.table.names == ["south"]


def test_a_columns_decimals_line_up_in_the_preview(app):
    app.open({"total": ["1234.5", "7", "0.25"], "dose": ["1e-12", "2.5", "3"]})
    app.run("import_options")
    total, dose = dialog_of(app).preview.sheet.columns
    assert total.understood == ["1234.50", "7.00", "0.25"]
    assert dose.understood == ["1e-12", "2.5", "3"]


def test_a_file_can_be_opened_without_its_malformed_rows(app, tmp_path):
    path = tmp_path / "bad.csv"
    path.write_text("a,b\n1.5,2\n3.5,9\n5,6,7\n4.5,1\n")
    app.open(path)
    app.answer("Open without malformed rows")
    app.settle()
    table = app.document.table
    assert len(table) == 3 and table.notes == ("Left out 1 malformed row: line 4.",)


def test_the_options_offered_are_those_of_the_file_that_failed(app, tmp_path):
    (tmp_path / "1.csv").write_text("a,b\n1,2\n3,4\n")
    (tmp_path / "11.csv").write_text("a,b\n1,2\n3,4\n5,6,7\n")
    app.window.opener.open_paths([tmp_path / "1.csv", tmp_path / "11.csv"])
    app.settle()
    app.answer("Import options…")
    assert "Line 4 has 3 fields" in dialog_of(app).notes.text()
