"""Where the cleaned files and their log go."""

import re
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import WriteError
from engine.core.outputs import PACKED_SUFFIXES, Kind, check_destination
from engine.table.places import Origin
from engine.table.table import Table

_TYPED_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".parquet")
_UNFIT_FOR_NAMES = re.compile(r'[<>:"/\\|?*\0-\x1f]')


class Destinations(NamedTuple):
    files: list[Path]  # One for each source.
    log: Path


def cleaned_suffix(table: Table) -> str:
    """Such as ".csv" or ".csv.gz". It is empty for several sources, which go to a folder."""
    return _suffix(table.source) if len(table.places.sources) == 1 else ""


def check_cleaned(table: Table, path: Path) -> Destinations:
    """Refuses what cannot or must not be written, before any work is spent on it."""
    if len(table.places.sources) == 1:
        _check_form(table.source, path)
        found = Destinations([path], path.with_name(f"{_stem(path)}-changes.csv"))
    else:
        if path.exists() and not path.is_dir():
            raise WriteError(f"{path.name} is a file. Several cleaned files need a folder.")
        if not path.parent.is_dir():
            raise WriteError(f"The folder {path.parent} does not exist.")
        log = path / f"{path.resolve().name}-changes.csv"
        found = Destinations([path / name for name in _names(table, log.name)], log)
        if not path.exists():
            return found
    for each in *found.files, found.log:
        check_destination(each, Kind.TABLE, table.inputs)
    return found


def _stem(path: Path) -> str:
    is_packed_table = (
        path.suffix.lower() in PACKED_SUFFIXES and Path(path.stem).suffix[1:].isalpha()
    )
    return Path(path.stem).stem if is_packed_table else path.stem


def _suffix(source: Origin) -> str:
    if source.options.delimiter is None:
        return ".xlsx" if source.sheets else ".parquet"
    return source.path.name.removeprefix(_stem(source.path)) or ".csv"


def _check_form(source: Origin, path: Path) -> None:
    asked, own = path.suffix.lower(), _suffix(source)
    is_text = source.options.delimiter is not None
    if asked != own.lower() and (asked in _TYPED_SUFFIXES or not is_text):
        raise WriteError(f"A cleaned file keeps the form of its source. End its name in {own}.")


def _names(table: Table, log_name: str) -> list[str]:
    """Sheets of one workbook get their own names too, and files that share a name a number."""
    paths = [source.path for source in table.places.sources]
    names, taken = [], {log_name.casefold()}
    for source in table.places.sources:
        stem, suffix, copy = _stem(source.path), _suffix(source), 1
        if paths.count(source.path) > 1 and source.options.sheet:
            stem += "-" + _UNFIT_FOR_NAMES.sub("_", source.options.sheet)
        name = stem + suffix
        while name.casefold() in taken:
            copy += 1
            name = f"{stem} ({copy}){suffix}"
        taken.add(name.casefold())
        names.append(name)
    return names
