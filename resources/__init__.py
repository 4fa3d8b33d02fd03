"""Icons, styles and small samples."""

from pathlib import Path

FOLDER = Path(__file__).parent
