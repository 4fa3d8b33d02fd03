"""A seeded stand-in for an impatient user. ISOSCOPE_STEPS and ISOSCOPE_SEED give longer runs."""

import os
import random

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QGraphicsView,
    QHeaderView,
    QLineEdit,
    QTabBar,
)

from engine.analysis.run import analyse
from engine.samples import SAMPLES, ledger
from gui.panels.rows.panel import Show

STEPS = int(os.environ.get("ISOSCOPE_STEPS", "200"))
SEED = int(os.environ.get("ISOSCOPE_SEED", "0"))
OUTSIDE_THE_WINDOW = {"quit", "log"}
TYPED = ["", "0", "1", "2", "7", "40", "0.5", "-3", "1e400", "auto", "Print", "<b>&", "=1+1"]
KEYS = [
    getattr(Qt.Key, f"Key_{name}") for name in ("Down", "Up", "PageDown", "End", "C", "D", "Tab")
]
MODIFIERS = [
    getattr(Qt.KeyboardModifier, f"{name}Modifier") for name in ("No", "No", "Shift", "Control")
]
LEFT = Qt.MouseButton.LeftButton


class RandomUser:
    def __init__(self, app, files, folder):
        self.app, self.files, self.folder = app, files, folder
        self.random = random.Random(SEED)

    def step(self):
        if dialog := next(
            (d for d in self.app.window.findChildren(QDialog)[::-1] if d.isVisible()), None
        ):
            self.answer(dialog)
        elif self.app.document.table is None:
            self.open()
        else:
            moves = {self.open: 1, self.command: 6, self.click: 5, self.choose: 6, self.type: 3}
            moves |= {self.point: 8, self.tab: 3, self.slide: 1, self.press: 2, self.theme: 0.1}
            self.random.choices(list(moves), list(moves.values()))[0]()
        if popup := QApplication.activePopupWidget():
            popup.close()
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if self.random.random() < 0.3:
            QTest.qWait(self.random.randrange(30))

    def pick(self, kind, within=None):
        found = (within or self.app.window).findChildren(kind)
        usable = [w for w in found if w.isVisible() and w.isEnabled()]
        return self.random.choice(usable) if usable else None

    def open(self):
        self.app.window.opener.open_path(self.random.choice(self.files))

    def answer(self, dialog):
        if not isinstance(dialog, QFileDialog):
            self.random.choice([self.choose, self.click, self.click])(dialog)
        elif self.random.random() < 0.2:
            dialog.reject()
        else:
            path = self.random.choice(self.files + sorted(self.folder.glob("*.isoscope")))
            if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                path = self.folder / f"saved{self.random.getrandbits(40)}"
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()

    def command(self):
        commands = self.app.window.commands
        commands[self.random.choice([n for n in commands if n not in OUTSIDE_THE_WINDOW])].trigger()

    def click(self, within=None):
        if (button := self.pick(QAbstractButton, within)) and not getattr(button, "menu", bool)():
            button.click()

    def choose(self, within=None):
        if (box := self.pick(QComboBox, within)) and box.count():
            box.setCurrentIndex(self.random.randrange(box.count()))
            box.activated.emit(box.currentIndex())

    def type(self):
        if line := self.pick(QLineEdit):
            line.setFocus()
            line.selectAll()
            QTest.keyClicks(line, self.random.choice(TYPED))
            QTest.keyClick(line, Qt.Key.Key_Return)

    def point(self):
        if not (
            area := self.pick(
                self.random.choice([QGraphicsView, QGraphicsView, QAbstractItemView, QHeaderView])
            )
        ):
            return
        surface, keys = area.viewport(), self.random.choice(MODIFIERS)
        path = [
            QPoint(
                self.random.randint(1, surface.width() + 1),
                self.random.randint(1, surface.height() + 1),
            )
            for _ in range(self.random.choice([1, 1, 4]))
        ]
        if self.random.random() < 0.2:
            at, turn = QPointF(path[0]), QPoint(0, self.random.randint(-900, 900))
            phase, buttons = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
            QCoreApplication.sendEvent(
                surface, QWheelEvent(at, at, QPoint(), turn, buttons, keys, phase, False)
            )
            return
        QTest.mousePress(surface, LEFT, keys, path[0])
        for point in path[1:]:
            QTest.mouseMove(surface, point, 11)
        QTest.mouseRelease(surface, LEFT, keys, path[-1])

    def tab(self):
        if bar := self.pick(QTabBar):
            bar.setCurrentIndex(self.random.randrange(bar.count()))

    def slide(self):
        if slider := self.pick(QAbstractSlider):
            slider.setValue(self.random.randint(slider.minimum(), slider.maximum()))

    def press(self):
        QTest.keyClick(self.app.window.focusWidget() or self.app.window, self.random.choice(KEYS))

    def theme(self):
        self.app.window.set_theme(self.random.choice(["light", "dark"]))


def check_screen_against_a_fresh_export(app, path, read_export):
    for _ in range(3):  # Closing a dialog or ending a job can open another.
        for dialog in app.window.findChildren(QDialog):
            dialog.close()
        app.settle()
    document, result = app.document, app.document.result
    if result is None:
        return
    assert result.settings == document.settings or document.problem
    fresh = analyse(result.table, result.settings, model=result.judged_by)
    np.testing.assert_array_equal(fresh.scores, result.scores)

    workspace = app.window.workspace
    workspace.enlarge_view(False)
    app.qtbot.wait(250)  # A search starts after a pause in typing.
    app.settle()
    assert workspace.rows.model.result.scores is result.scores
    assert document.shortlist.summary.startswith(workspace.headline.summary.text())
    app.run("export_shown")
    app.choose_file(path)
    exported = read_export(path, result.table.source.options.delimiter or ",")
    shown = workspace.rows.shown_rows
    assert [int(row["source_row"]) for row in exported] == result.table.source_rows[shown].tolist()
    painted = workspace.rows.model.result.flags[shown].tolist()
    assert (
        [row["outlier_flag"] == "1" for row in exported] == painted == fresh.flags[shown].tolist()
    )
    assert workspace.rows.show_choice.value is not Show.FLAGGED or all(painted)


def test_random_use_leaves_no_error_and_no_stale_result(app, write_csv, read_export, tmp_path, rng):
    files = [SAMPLES[name].write(tmp_path) for name in ("copula", "iris", "ten-points")]
    files += [
        write_csv(ledger(row_count=6_000), "ledger.csv"),
        write_csv({name: cells[:90] for name, cells in ledger(1).items()}, "later.csv"),
        write_csv(
            {"kind": rng.choice(list("abc"), 60), "colour": rng.choice(list("xy"), 60)}, "kinds.csv"
        ),
        write_csv(
            {"size": [1e308, "inf", "", -5, *rng.normal(size=30)], "same": [2.5] * 34}, "odd.csv"
        ),
        write_csv({"size": [], "mass": []}, "empty.csv"),
    ]
    user = RandomUser(app, files, tmp_path)
    for step in range(1, STEPS + 1):
        user.step()
        if step % 50 == 0:
            check_screen_against_a_fresh_export(app, tmp_path / f"check{step}.csv", read_export)
