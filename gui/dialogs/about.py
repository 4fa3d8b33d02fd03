"""The Help menu's dialogs."""

from PySide6.QtCore import QUrl, qVersion
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from engine import __version__
from gui.dialogs.messages import tell
from gui.files.preferences import data_folder
from resources import FOLDER

_TIPS = """\
1. Open a file. Its unusual rows are flagged at once, with a reason each.

2. Check the columns' roles on the left. Only Number, Category and Date columns are analysed.

3. Click a row in the table or in a picture to see why it stands out. In a picture, drag pans, \
the wheel zooms, a double click resets, and Shift-drag selects with a lasso.

4. Drag the line in the histogram to flag more or fewer rows.

5. Press C to confirm the selected row, or D to dismiss it.

6. Export the rows or a report. Save a project to judge next week's file by this one."""


def show_tips(parent: QWidget) -> None:
    tell(parent, "Quick guide", _TIPS, icon=QMessageBox.Icon.NoIcon)


def show_about(parent: QWidget) -> None:
    text = (
        "Free software under the MIT licence. It makes no network connection.\n\n"
        "The exact probabilities and the Transformed Isolation Forest follow M. Sterkenburg, "
        "Theoretical and Practical Aspects of Isolation Forest, Utrecht University, 2022.\n\n"
        f"It uses Qt {qVersion()} and PySide6 under the GNU LGPL, version 3."
    )
    notices = FOLDER.parent / "THIRD-PARTY-NOTICES.txt"  # In the installed application.
    choices = {"Licences": lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(notices))}
    box = tell(
        parent,
        f"Isoscope {__version__}",
        text,
        choices if notices.exists() else {},
        icon=QMessageBox.Icon.NoIcon,
    )
    box.setIconPixmap(parent.windowIcon().pixmap(64))


def show_log_folder() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(data_folder("logs")))
