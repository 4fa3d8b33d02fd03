"""Where the window keeps its preferences, log, samples and recovery files."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

_MOST_RECENT_FILES = 8


def data_folder(name: str = "") -> Path:
    """The user's own folder for Isoscope. The variable ISOSCOPE_HOME can name another."""
    shared = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    folder = Path(os.environ.get("ISOSCOPE_HOME") or Path(shared, "Isoscope"), name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    names = preferences().value("recent", [], list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def set_recent_files(paths: list[Path]) -> None:
    unique = dict.fromkeys(str(path.absolute()) for path in paths)
    preferences().setValue("recent", list(unique)[:_MOST_RECENT_FILES])
