"""Writes the licence notices from the files that are really in the bundle.

A file of unknown origin, or a package under a licence that nobody has looked at, stops the build.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from product import NAME, PACKAGING, ROOT, VERSION

Notice = tuple[str, str]  # A title and its text.

_TEXTS = PACKAGING / "licences"
_OWN_FOLDERS = ("build", "engine", "gui", "main.py", "packaging", "resources")
_LICENCE_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE)(?!.*\.pyc?$)", re.IGNORECASE)
_PERMISSIVE = re.compile(r"\b(0?BSD|Apache|CC0|ISC|MIT|PSF|Python Software|Zlib)\b")
_COPYLEFT = re.compile(r"GPL|General Public|MPL|Mozilla|EUPL|SSPL")
_QT_PACKAGES = {"pyside6_essentials", "shiboken6"}
# Its bootloader has an exception to the GPL for any program, and its hooks are under Apache 2.0.
_PYINSTALLER_PACKAGES = {"pyinstaller", "pyinstaller_hooks_contrib"}
_MICROSOFT_RUNTIME = re.compile(r"(concrt|msvcp|vcomp|vcruntime)140", re.IGNORECASE)
_MICROSOFT_NOTICE = (
    "Microsoft Visual C++ runtime",
    "Copyright (C) Microsoft Corporation. Redistributed under Microsoft's terms for its\n"
    "distributable code: https://visualstudio.microsoft.com/license-terms/",
)


class LicenceError(Exception):
    pass


def third_party_notices(sources: Iterable[str]) -> str:
    packages = {
        _comparable(str(package.locate_file(file))): package
        for package in metadata.distributions()
        for file in package.files or ()
    }
    used = {}
    notices = {_python_notice()}
    for source in sources:
        if any(Path(source).is_relative_to(ROOT / name) for name in _OWN_FOLDERS):
            continue
        if package := packages.get(_comparable(source)):
            used[_key(package)] = package
        else:
            notices.add(_library_notice(Path(source)))
    notices.update(package_notice(package) for package in used.values())

    ordered = sorted(notices, key=lambda notice: notice[0].casefold())
    contents = "\n".join(f"    {title}" for title, _ in ordered)
    own = f"{_read(ROOT / 'LICENSE')}\n\n{NAME} comes with this work of others:\n\n{contents}"
    texts = [("Short licences", _read(_TEXTS / "short-licences.txt"))]
    texts += [
        (name, _read(_TEXTS / f"{name}.txt")) for name in ("Apache-2.0", "LGPL-3.0", "GPL-3.0")
    ]
    sections = [(f"{NAME} {VERSION}", own), *ordered, *texts]
    return "\n\n".join(f"{'=' * 100}\n{title}\n{'=' * 100}\n\n{text}\n" for title, text in sections)


def package_notice(package: metadata.Distribution) -> Notice:
    title = f"{package.name} {package.version}"
    if _key(package) in _QT_PACKAGES:  # Their wheels carry no licence text.
        return f"Qt, PySide6 and Shiboken6 {package.version}", _read(_TEXTS / "qt.txt")
    licence = _declared_licence(package)
    is_permissive = _PERMISSIVE.search(licence) and not _COPYLEFT.search(licence)
    if not is_permissive and _key(package) not in _PYINSTALLER_PACKAGES:
        raise LicenceError(f"{title} is under {licence!r}, which may not suit an MIT application.")
    files = package.files or []
    texts = [
        f"--- {file} ---\n\n{_read(Path(file.locate()))}"
        for file in files
        if _LICENCE_FILE.match(file.name)
    ]
    if not texts:
        raise LicenceError(f"{title} comes without the text of its licence.")
    texts += [_components(Path(f.locate())) for f in files if f.match("sboms/*.cyclonedx.json")]
    return title, "\n\n".join(texts)


def _declared_licence(package: metadata.Distribution) -> str:
    fields = package.metadata
    classifiers = [c for c in fields.get_all("Classifier", []) if c.startswith("License ::")]
    choices = fields.get_all("License-Expression") or classifiers or fields.get_all("License", [])
    return "; ".join(choice.partition("\n")[0] for choice in choices)


def _components(bill_of_materials: Path) -> str:
    """The Rust crates that are compiled into a package."""
    lines = []
    for part in json.loads(_read(bill_of_materials))["components"]:
        licence = " AND ".join(entry["expression"] for entry in part["licenses"])
        lines.append(f"{part['name']} {part['version']}: {licence}. {part.get('author', '')}")
    return "--- Compiled in ---\n\n" + "\n".join(lines)


@cache
def _python_notice() -> Notice:
    folders = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    for path in (path for folder in folders for path in sorted(folder.glob("LICENSE*.txt"))):
        more = "Python's own third-party notices: https://docs.python.org/3/license.html"
        return f"Python {sys.version.split()[0]}", f"{_read(path)}\n\n{more}"
    raise LicenceError("This Python comes without the text of its licence.")


def _library_notice(source: Path) -> Notice:
    """For a file that belongs to no Python package."""
    if _MICROSOFT_RUNTIME.match(source.name):
        return _MICROSOFT_NOTICE
    if notice := _conda_notices().get(_comparable(str(source))):
        return notice
    is_python = source.is_relative_to(sysconfig.get_path("stdlib")) or "python" in source.name
    if not is_python and (notice := _debian_notice(source)):
        return notice
    is_beside_python = source.resolve().is_relative_to(Path(sys.base_prefix).resolve())
    if (is_python or is_beside_python) and "site-packages" not in source.parts:
        return _python_notice()
    raise LicenceError(f"It is not known where {source} comes from, or under which licence.")


@cache
def _conda_notices() -> dict[str, Notice]:
    """A conda Python keeps libffi, zlib and the like in packages of their own."""
    notices: dict[str, Notice] = {}
    for path in Path(sys.base_prefix).glob("conda-meta/*.json"):
        record = json.loads(_read(path))
        licences = Path(record["extracted_package_dir"], "info", "licenses")
        text = "\n\n".join(_read(file) for file in sorted(licences.rglob("*")) if file.is_file())
        if text and record["name"] != "python":
            notice = f"{record['name']} {record['version']}", text
            notices |= {_comparable(f"{sys.base_prefix}/{f}"): notice for f in record["files"]}
    return notices


def _debian_notice(source: Path) -> Notice | None:
    if not shutil.which("dpkg-query"):
        return None
    search = ["dpkg-query", "--search", f"*/{source.parent.name}/{source.name}"]
    package = subprocess.run(search, capture_output=True, text=True).stdout.partition(":")[0]
    return (package, _read(Path("/usr/share/doc", package, "copyright"))) if package else None


def _key(package: metadata.Distribution) -> str:
    return package.name.lower().replace("-", "_")


def _comparable(path: str) -> str:
    return os.path.normcase(os.path.normpath(path))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip("\n")
