"""Where both frozen programs start."""

import os
import sys
import traceback
from pathlib import Path

from main import main


def launch() -> int:
    # A windowed program on Windows has no streams, and libraries write to them without asking.
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115

    if sys.platform == "win32" and sys.argv[1:] in (["--add-to-path"], ["--remove-from-path"]):
        from windows.user_path import set_on_path

        set_on_path(str(Path(sys.executable).parent), sys.argv[1] == "--add-to-path")
        return 0
    try:
        return main()
    except Exception:
        if sys.argv[1:2] != ["self-test"]:
            raise
        traceback.print_exc()  # PyInstaller's dialog would wait for a click that never comes.
        return 1


if __name__ == "__main__":
    sys.exit(launch())
