"""A form made from a method's declared parameters."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from engine.core.errors import SettingsError
from engine.core.parameters import Choice, ColumnName, Number, Parameter, Value
from gui.widgets.controls import Chooser, column, label, tooltip


def form_layout() -> QFormLayout:
    form = QFormLayout()
    form.setContentsMargins(0, 0, 0, 0)
    form.setVerticalSpacing(5)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
    return form


class ParameterForm(QWidget):
    """`on_edit` gets a parameter's name and its checked value. A bad value is explained here."""

    def __init__(self, on_edit: Callable[[str, Value], object]) -> None:
        super().__init__()
        self._on_edit = on_edit
        self._parameters: Sequence[Parameter] = ()
        self._form = form_layout()
        self.editors: dict[str, QWidget] = {}
        self.problem = label(kind="problem", wrap=True)
        self.setLayout(column(self._form, self.problem))

    def show_values(
        self, parameters: Sequence[Parameter], values: Mapping[str, Value], columns: Sequence[str]
    ) -> None:
        if parameters != self._parameters:
            self._rebuild(parameters)
        self.problem.hide()
        for parameter in parameters:
            editor, value = self.editors[parameter.name], values[parameter.name]
            self._form.setRowVisible(editor, parameter.applies(values))
            if isinstance(editor, Chooser):
                if isinstance(parameter, ColumnName):
                    editor.set_choices({n: parameter.show(n) for n in ("", *columns, value)})
                editor.set_value(value)
                continue
            line = editor.lineEdit() if isinstance(editor, QComboBox) else editor
            if isinstance(line, QLineEdit) and not (editor.hasFocus() and line.isModified()):
                line.setText(parameter.show(value))

    def _rebuild(self, parameters: Sequence[Parameter]) -> None:
        self._parameters, self.editors = parameters, {}
        while self._form.rowCount():
            self._form.removeRow(0)
        for parameter in parameters:
            editor = self.editors[parameter.name] = self._editor(parameter)
            caption = label(parameter.label)
            for widget in caption, editor:
                widget.setToolTip(tooltip(f"{parameter.help}\n\nSetting: {parameter.name}"))
            editor.setAccessibleName(parameter.label)
            editor.setMinimumWidth(90)
            self._form.addRow(caption, editor)

    def _editor(self, parameter: Parameter) -> QWidget:
        if not isinstance(parameter, Number):
            labels = parameter.labels if isinstance(parameter, Choice) else {}
            width = min(max(map(len, labels.values()), default=10), 14)
            return Chooser(lambda value: self._edit(parameter, value), labels, characters=width)
        words = {text: word for word, text in parameter.words.items()}

        def on_typed() -> None:
            line.setModified(False)
            self._edit(parameter, words.get(line.text(), line.text().strip()))

        line = QLineEdit()
        line.editingFinished.connect(on_typed)
        if not words:
            return line
        box = QComboBox(insertPolicy=QComboBox.InsertPolicy.NoInsert)
        box.addItems(list(words))
        box.setLineEdit(line)
        box.activated.connect(on_typed)
        return box

    def _edit(self, parameter: Parameter, value: Value) -> None:
        if parameter not in self._parameters:  # Its editor lost the focus while being removed.
            return
        try:
            checked = parameter.check(value)
        except SettingsError as error:
            self.problem.setText(str(error).replace(parameter.name, parameter.label, 1))
            self.problem.show()
        else:
            self.problem.hide()
            self._on_edit(parameter.name, checked)
