"""File names as they come in from the user."""

import os
from pathlib import Path

_EXTENDED = "\\\\?\\"
_LONG = 220  # Windows stops at 260, and a file is written under a longer name first.


def user_path(name: str | Path) -> Path:
    """Windows reaches a long path, as is common under OneDrive, only in its extended form."""
    full = os.path.abspath(name)  # noqa: PTH100 (the extended form cannot hold "..")
    if os.name != "nt" or len(full) < _LONG or full.startswith(_EXTENDED):
        return Path(name)
    return Path(_EXTENDED + ("UNC" + full[1:] if full.startswith("\\\\") else full))
