"""Puts the command on the user's PATH, and takes it off.

The installer leaves this to the program, because NSIS loses a value of over 1,024 characters.
"""

import ctypes
import sys

_ALL_WINDOWS, _SETTING_CHANGED, _SKIP_IF_HUNG = 0xFFFF, 0x1A, 0x2


def edited_path(path: str, folder: str, present: bool) -> str:
    """Every other entry stays as it was written, so that removing undoes adding exactly."""
    entries = path.split(";") if path else []
    others = [entry for entry in entries if entry.rstrip("\\").casefold() != folder.casefold()]
    if not present:
        return ";".join(others)
    return path if others != entries else ";".join([*entries, folder])


if sys.platform == "win32":
    import winreg

    def set_on_path(folder: str, present: bool) -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            try:
                before, kind = winreg.QueryValueEx(key, "Path")
            except FileNotFoundError:
                before, kind = "", winreg.REG_EXPAND_SZ
            after = edited_path(before, folder, present)
            if after == before:
                return
            if after:
                winreg.SetValueEx(key, "Path", 0, kind, after)
            else:
                winreg.DeleteValue(key, "Path")
        # Explorer then hands the new PATH to the terminals that it starts.
        ctypes.windll.user32.SendMessageTimeoutW(
            _ALL_WINDOWS, _SETTING_CHANGED, 0, "Environment", _SKIP_IF_HUNG, 1000, None
        )
