import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QPushButton

from engine.formulas import among
from gui.widgets.formula_edit import FormulaEdit
from gui.widgets.theme import apply_theme, colours


@pytest.fixture
def edit(qtbot, read):
    made = FormulaEdit()
    table = read("Unit,Annual salary,Paid,Paid on,<b>Age</b>", "Parks,30000,5,2024-01-31,44")
    made.set_table(table, {}, condition=True)
    made.layout().addWidget(QPushButton("Cancel"))  # Somewhere for Tab to take the focus.
    made.resize(500, 120)
    made.show()
    made.activateWindow()
    qtbot.waitUntil(made.line.hasFocus)
    yield made
    made.deleteLater()


@pytest.fixture
def press(qtbot, edit):
    """Keys go to the list of offers while it is open, as they do on a desktop."""

    def press(*keys):
        for key in (k for some in keys for k in (some if isinstance(some, str) else [some])):
            qtbot.keyClick(edit.line.popup if edit.line.is_offering else edit.line, key)

    return press


def offered(edit):
    model = edit.line.popup.model()
    return [model.index(k, 0).data() for k in range(model.rowCount())] * edit.line.is_offering


def test_a_formula_is_typed_with_completion_and_accepted(qtbot, edit, press):
    assert not edit.is_valid
    assert not edit.message.isVisible()
    press("ab")
    assert offered(edit) == ["abs(number)"]
    assert not edit.message.isVisible()
    press(Qt.Key.Key_Tab)
    assert edit.hint.text().startswith("abs(number): ")
    press("sal")
    assert offered(edit) == ["Annual salary"]
    with qtbot.assertNotEmitted(edit.accepted):
        press(Qt.Key.Key_Return)
    press(") > 1 and [pa", Qt.Key.Key_Down, Qt.Key.Key_Tab, ' < "2025-01-01"')
    assert edit.text() == 'abs([Annual salary]) > 1 and [Paid on] < "2025-01-01"'
    assert edit.is_valid
    with qtbot.waitSignal(edit.accepted):
        press(Qt.Key.Key_Return)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Annual s", ["Annual salary"]),
        ('Unit = "Pa', []),
        ("Paid > 1 an", []),
        ("Paid on", ["Paid on"]),
        ("1 < unit", []),
        ("[<b", ["<b>Age</b>"]),
    ],
)
def test_offers_suit_the_place(edit, press, typed, expected):
    press(typed)
    assert offered(edit) == expected


def test_enter_does_not_lengthen_a_whole_name(qtbot, edit, press):
    press("1 < Paid")
    assert offered(edit) == ["Paid", "Paid on"]
    with qtbot.waitSignal(edit.accepted):
        press(Qt.Key.Key_Return)
    assert edit.text() == "1 < Paid"


def test_an_offer_can_be_clicked_or_dismissed(qtbot, edit, press):
    press("Un", Qt.Key.Key_Escape)
    assert "no column 'Un'" in edit.message.text()
    popup = edit.line.popup
    press(Qt.Key.Key_Down, Qt.Key.Key_Shift)
    assert not edit.message.isVisible()
    popup.close()
    assert edit.message.isVisible()
    press(Qt.Key.Key_Down)
    place = popup.visualRect(popup.model().index(0, 0)).center()
    qtbot.mouseClick(popup.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert (edit.text(), offered(edit)) == ("Unit", [])


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_an_error_is_marked_and_explained_in_plain_text(qtbot, edit, press, theme):
    apply_theme(theme, edit)
    with qtbot.waitSignal(edit.changed):
        edit.set_text('Unit = "😀" or [<i>Agd</i>] > 1')
    assert not edit.is_valid
    assert edit.text()[slice(*edit.line.marked)] == "[<i>Agd</i>]"
    assert "<i>Agd</i>" in edit.message.text()
    assert edit.message.textFormat() == Qt.TextFormat.PlainText
    area = edit.line.mark_area().toRect()
    picture = edit.line.grab().toImage()
    down = [picture.pixelColor(area.center().x(), y) for y in range(picture.height())]
    assert QColor(colours().flagged) in down
    with qtbot.assertNotEmitted(edit.accepted):
        press(Qt.Key.Key_Return)
    assert edit.line.position == edit.line.marked[1]


def test_only_a_condition_needs_to_be_true_or_false(edit, read):
    edit.set_text("Paid * 2")
    assert not edit.is_valid
    edit.set_table(read("Paid", "5", "7"), {}, condition=False)
    assert edit.is_valid
    assert not edit.message.isVisible()


def test_a_long_filter_is_kept_whole(edit):
    text = among("Unit", [f"line\n{k}" for k in range(4000)], blanks=True)
    edit.set_text(text)
    assert edit.text() == text
    assert edit.is_valid
