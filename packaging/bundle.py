"""Freezes the application and packs it as this system's download, in dist/."""

import argparse
import subprocess
import sys
from importlib import import_module

from product import BUILD, DIST, PACKAGING, ROOT, SYSTEM, SYSTEMS


def freeze() -> None:
    options = ["--noconfirm", "--clean", "--log-level", "WARN"]
    places = ["--distpath", str(DIST), "--workpath", str(BUILD)]
    spec = str(PACKAGING / "isoscope.spec")
    command = [sys.executable, "-m", "PyInstaller", *options, *places, spec]
    subprocess.run(command, cwd=ROOT, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["freeze", "package"], help="do one of the two steps")
    parser.add_argument(
        "--system", choices=SYSTEMS.values(), default=SYSTEM, help="where dist/ was frozen"
    )
    chosen = parser.parse_args()
    if chosen.only != "package":
        freeze()
    if chosen.only != "freeze":
        download = import_module(f"{chosen.system}.download").package()
        print(f"Built {download.relative_to(ROOT)}, {download.stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
