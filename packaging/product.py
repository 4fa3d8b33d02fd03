"""The names, places and file types that the three systems' installers share."""

import os
import platform
import runpy
import sys
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
BUILD = ROOT / "build"
DIST = ROOT / "dist"
ICONS = BUILD / "icons"

NAME = "Isoscope"
VERSION: str = runpy.run_path(str(ROOT / "engine" / "__init__.py"))["__version__"]
PUBLISHER = "The Isoscope authors"
COPYRIGHT = f"Copyright 2027 {PUBLISHER}. MIT licence."
NOTICES = "THIRD-PARTY-NOTICES.txt"

# More than case sets the two apart, because Windows and macOS ignore case.
COMMAND = "isoscope"
WINDOW = "isoscope-window"
FROZEN = DIST / NAME

PROJECT_SUFFIX = ".isoscope"
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet")

SYSTEMS = {"win32": "windows", "darwin": "macos", "linux": "linux"}
SYSTEM = SYSTEMS.get(sys.platform, "linux")

# The name or hash of the certificate for macOS. It may be absent.
SIGNING_IDENTITY = os.environ.get("ISOSCOPE_SIGNING_IDENTITY") or None


def download_path(system: str, ending: str) -> Path:
    processor = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x64"
    return DIST / f"{NAME}-{VERSION}-{system}-{processor}{ending}"


def expect(condition: object, failure: str) -> None:
    if not condition:
        raise SystemExit(f"Failed: {failure}")
