"""Installs the download in dist/, uses it on a PATH without Python, and removes it.

    python packaging/verify.py            this system's download
    python packaging/verify.py COMMAND    an `isoscope` that is already installed

The self-test's pictures go to build/self-test.
"""

import csv
import os
import random
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from product import BUILD, NAME, SYSTEM, VERSION, expect

PICTURES = BUILD / "self-test"
_AWKWARD_NAME = "Zoë's 数据 (1)"  # In no single code page, and in need of quotes.
_LIMIT_SECONDS = 1800


def run(program: Path, *arguments: object, folder: Path) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if "PYTHON" not in name}
    environment.pop("WINEPATH", None)  # Wine would put it on PATH.
    environment["PATH"] = os.path.expandvars(
        r"%SYSTEMROOT%\System32" if os.name == "nt" else folder
    )
    environment["ISOSCOPE_HOME"] = str(folder / "home")
    return subprocess.run(
        [str(program), *map(str, arguments)],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_LIMIT_SECONDS,
    )


def succeed(program: Path, *arguments: object, folder: Path) -> str:
    done = run(program, *arguments, folder=folder)
    expect(not done.returncode, f"{done.args} gave {done.returncode}.\n{done.stdout}{done.stderr}")
    return done.stdout


def refuse(program: Path, *arguments: object, folder: Path) -> None:
    done = run(program, *arguments, folder=folder)
    expect(done.returncode and len(done.stderr.splitlines()) == 1, f"No plain refusal: {done}")


def check_command(command: Path, folder: Path) -> None:
    version = succeed(command, "--version", folder=folder)
    expect(version.strip() == f"{NAME} {VERSION}", f"The version is {version!r}.")

    noise = random.Random(0)
    rows = [(f"A{row:04}", round(noise.gauss(100, 10), 2)) for row in range(500)]
    rows[123] = ("A0123", 98765.0)
    source, export = folder / f"{_AWKWARD_NAME}.csv", folder / f"{_AWKWARD_NAME} flagged.csv"
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "金额"), *rows])
    summary = succeed(command, "detect", source, "-o", export, folder=folder)
    expect(_AWKWARD_NAME in summary, f"The summary garbles the file's name:\n{summary}")
    with export.open(newline="", encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file), {})
    expect(first.get("id") == "A0123", f"The export starts with {first}.")
    expect("金额" in first["outlier_reason"], f"The reason is {first['outlier_reason']!r}.")

    refuse(command, "detect", "absent.csv", "-o", export, folder=folder)
    if os.name == "nt":
        before = export.read_bytes()
        with export.open("rb"):  # It can still be written, but not replaced.
            refuse(command, "detect", source, "-o", export, "--all-rows", folder=folder)
        expect(export.read_bytes() == before, "A file that was in use has changed.")
        kept = export.with_stem(f"{export.stem} (2)").read_bytes()
        expect(kept.count(b"\n") == len(rows) + 1, "The finished export was not kept.")
        expect(not list(folder.glob("*.draft")), "A draft was left behind.")
    print("The command found the planted row.", flush=True)


def check_window(window: Path, folder: Path) -> None:
    saved = folder / "self-test"
    shutil.rmtree(PICTURES, ignore_errors=True)
    try:
        succeed(window, "self-test", saved, folder=folder)
    finally:
        if saved.exists():
            shutil.copytree(saved, PICTURES)
    verdict = (PICTURES / "self-test.txt").read_text("utf-8")
    expect(verdict.startswith("Self-test passed"), verdict)
    count = len(list(PICTURES.glob("*.png")))
    print(f"The self-test passed, and saved {count} pictures in {PICTURES}.", flush=True)


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve() / _AWKWARD_NAME
        folder.mkdir()
        if arguments:
            program = Path(arguments[0]).absolute()
            check_command(program, folder)
            check_window(program, folder)
            return
        with import_module(f"{SYSTEM}.download").installed(folder) as (command, window):
            check_command(command, folder)
            check_window(window, folder)


if __name__ == "__main__":
    main(sys.argv[1:])
