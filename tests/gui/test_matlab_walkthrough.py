"""Follows docs/matlab-walkthrough.md. ISOSCOPE_PICTURES=docs/images redraws its pictures."""

import os
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, Qt

from gui.panels.method import MethodPanel


def keep(widget, name):
    assert widget.isVisible()
    if folder := os.environ.get("ISOSCOPE_PICTURES"):
        window = widget.window()
        area = QRect(widget.mapTo(window, QPoint()), widget.size())
        assert window.grab(area).save(str(Path(folder) / f"matlab-{name}.png"))


def flowers_flagged_with(app, rows_per_tree):
    panel = app.window.findChild(MethodPanel)
    panel.advanced.setChecked(True)
    app.settle()
    editor = panel.parameters.editors["subsample_size"]
    editor.selectAll()
    app.qtbot.keyClicks(editor, str(rows_per_tree))
    app.qtbot.keyClick(editor, Qt.Key.Key_Return)
    app.settle()
    assert app.document.result.settings.parameters == {"subsample_size": rows_per_tree}
    return set(app.document.result.flagged_rows + 1)


def test_the_copula_example(app):
    assert app.open("copula").cut.flagged_count == 50
    keep(app.view("overview"), "contours")
    evaluation = app.view("evaluation")
    # A fifth of the stretched points still fall inside the cloud, where nothing can find them.
    assert 0.75 < float(evaluation.measures["Trapezoid PR area"].text()) < 0.92
    keep(evaluation, "precision-recall")


def test_the_iris_example(app):
    app.open("iris")
    studies = app.view("studies")
    studies.run_button.click()
    app.settle()
    assert all(len(lines.rows) for lines in studies.page.lines)
    keep(studies, "sweep")

    for rows_per_tree in 100, 50:
        flowers = flowers_flagged_with(app, rows_per_tree)
        assert len(flowers) == 7 and {110, 118, 119, 132} <= flowers

    pairs = app.view("pairs")
    assert len(pairs.names) == 4
    keep(pairs, "pairs")
    pairs.rule.choose("laplacian")
    pairs.count.choose(2)
    app.settle()
    assert pairs.names == ["petal length", "petal width"]
    keep(pairs, "laplacian")

    embedding = app.view("embedding")
    embedding.kind.choose("tsne")
    app.settle()
    assert embedding.kind.value == "tsne"
    keep(embedding, "tsne")
