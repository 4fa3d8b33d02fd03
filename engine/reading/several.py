"""Opens files, folders and sheets as one table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from engine.cells.options import ImportOptions
from engine.core.errors import ReadError
from engine.core.libraries import load_library
from engine.core.outputs import file_hash
from engine.core.parallel import map_threads
from engine.core.progress import SILENT, Progress
from engine.core.wording import natural_key
from engine.reading import limits
from engine.reading.files import SUFFIXES, read_table, read_text
from engine.reading.joining import join_files
from engine.table.table import Table

MOST_FILES = 1_000
_UNREAD_SUFFIXES = (".ods", ".xlsb", ".numbers")  # Passed over, a month would be missing.
_FILES_AT_ONCE = 3
_DETECT = ImportOptions()


class Part(NamedTuple):
    """A file, or one of its sheets, and how to read it."""

    path: Path
    options: ImportOptions = _DETECT


def parts_of(paths: Sequence[Path], options: ImportOptions = _DETECT) -> tuple[Part, ...]:
    """A folder stands for the tables that lie directly in it."""
    return tuple(Part(file, options) for path in paths for file in _files(path))


def each_sheet(part: Part, names: Sequence[str] = ()) -> list[Part]:
    """These sheets of a workbook, or else all that are visible. Any other file is itself."""
    load_library("engine.reading.workbook")
    from engine.reading.workbook import sheet_names

    if not (visible := sheet_names(part.path, visible_only=True)):
        return [part]
    return [Part(part.path, replace(part.options, sheet=name)) for name in names or visible]


def parts_in(table: Table) -> tuple[Part, ...]:
    """Those that open this table again."""
    return tuple(Part(source.path, source.asked) for source in table.places.sources)


def read_parts(
    parts: Sequence[Part],
    progress: Progress = SILENT,
    earlier: ImportOptions = _DETECT,
    *,
    is_hashed: bool = False,
) -> Table:
    """As `read_table`. With `is_hashed`, each source has the SHA-256 of what was read."""
    if len(parts) > MOST_FILES:
        raise ReadError(f"A table can have {MOST_FILES:,} files at most, not {len(parts):,}.")
    reading = progress.part(0, 0.9 if is_hashed else 1)
    if len(parts) == 1:
        table = read_table(*parts[0], reading, earlier)
    else:
        table = join_files(_each(parts, reading.part(0, 0.6), earlier), reading.part(0.6, 1))
    return _hashed(table, progress.part(0.9, 1)) if is_hashed else table


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    try:
        # Office keeps a ~$ file beside each workbook that is open.
        files = [p for p in path.iterdir() if p.is_file() and not p.name.startswith((".", "~$"))]
    except OSError as error:
        raise ReadError(f"Cannot read the folder {path.name}: {error.strerror}.") from error
    if other := next((f for f in files if f.suffix.lower() in _UNREAD_SUFFIXES), None):
        raise ReadError(
            f"The folder {path.name} holds {other.name}, a table that Isoscope cannot read. "
            "Save it as CSV or xlsx in its place, or choose the other files one by one."
        )
    if not (tables := [file for file in files if file.suffix.lower() in SUFFIXES]):
        raise ReadError(f"The folder {path.name} holds no CSV, Excel or Parquet file.")
    return sorted(tables, key=lambda file: natural_key(file.name))


def _each(parts: Sequence[Part], progress: Progress, earlier: ImportOptions) -> list[Table]:
    """Several at a time, since finding a file's form keeps only one core busy."""
    done, cell_counts = [0.0] * len(parts), []

    def read(number: int) -> Table:
        def report(_: str, share: float) -> None:
            done[number] = share
            progress(sum(done) / len(parts))

        table = read_text(*parts[number], Progress(report), earlier)
        cell_counts.append(len(table) * len(table.columns))
        limits.check_size(sum(cell_counts), 0)
        return table

    tables = map_threads(read, range(len(parts)), threads=_FILES_AT_ONCE)
    counts = Counter((table.path.resolve(), table.source.options.sheet) for table in tables)
    (path, _), most = counts.most_common(1)[0]
    if most > 1:
        raise ReadError(f"{path.name} is among the files twice.")
    return tables


def _hashed(table: Table, progress: Progress) -> Table:
    sources = table.places.sources
    paths = list(dict.fromkeys(source.path for source in sources))
    hashes = dict(zip(paths, map_threads(file_hash, paths, progress), strict=True))
    places = replace(
        table.places, sources=tuple(replace(s, sha256=hashes[s.path]) for s in sources)
    )
    original = None if table.original is None else replace(table.original, places=places)
    return replace(table, places=places, original=original)
