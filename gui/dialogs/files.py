"""The file dialogs, which start in the folder last used."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.core.paths import user_path
from gui.dialogs.messages import tell
from gui.files.preferences import preferences


def ask_to_open(
    parent: QWidget, title: str, suffixes: Iterable[str], then: Callable[[Path], object]
) -> None:
    dialog = _dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    patterns = " ".join(f"*{suffix}" for suffix in suffixes)
    dialog.setNameFilters([f"Files that Isoscope reads ({patterns})", "All files (*)"])
    dialog.open()


def ask_to_save(
    parent: QWidget, title: str, stem: str, kinds: Mapping[str, str], then: Callable[[Path], object]
) -> None:
    """`kinds` maps each suffix to its name, with the default first."""
    suffixes = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    chosen = [next(iter(kinds))]

    def on_filter(name_filter: str) -> None:
        chosen[0] = suffixes[name_filter]
        dialog.setDefaultSuffix(chosen[0])

    def on_path(path: Path) -> None:
        if path.suffix.lower() in kinds:
            then(path)
            return
        # A name such as "spend 2025.01" gets no suffix from the dialog, nor its question.
        full = path.with_name(path.name + chosen[0])
        if full.exists():
            question = f"{full.name} already exists."
            tell(parent, question, "", {"Replace": lambda: then(full)}, closing="Cancel")
        else:
            then(full)

    dialog = _dialog(parent, title, on_path)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(chosen[0])
    dialog.selectFile(stem + chosen[0])
    dialog.filterSelected.connect(on_filter)
    dialog.open()


def _dialog(parent: QWidget, title: str, then: Callable[[Path], object]) -> QFileDialog:
    def on_selected(name: str) -> None:
        preferences().setValue("folder", str(Path(name).parent))
        then(user_path(name))

    dialog = QFileDialog(
        parent.window(), title, str(preferences().value("folder", str(Path.home())))
    )
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(on_selected)
    return dialog
