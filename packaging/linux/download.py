"""The archive, with a menu entry and the script that adds it."""

import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import check_call

from product import COMMAND, FROZEN, ICONS, NAME, PACKAGING, WINDOW, download_path

ARCHIVE = download_path("linux", ".tar.gz")


def package() -> Path:
    for name in "install.sh", "isoscope.desktop", "isoscope.xml":
        shutil.copy(PACKAGING / "linux" / name, FROZEN)
    shutil.copy(ICONS / "isoscope.png", FROZEN)
    with tarfile.open(ARCHIVE, "w:gz", compresslevel=6) as archive:
        archive.add(FROZEN, NAME, filter=_without_owner)
    return ARCHIVE


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


@contextmanager
def installed(folder: Path) -> Iterator[tuple[Path, Path]]:
    """The command and the window, unpacked."""
    check_call(["tar", "-xzf", ARCHIVE, "-C", folder])
    yield folder / NAME / COMMAND, folder / NAME / WINDOW
