"""Opens a file as a table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from engine.data.options import ImportOptions
from engine.data.table import Column, Table
from engine.errors import ReadError
from engine.progress import SILENT, Progress

SUFFIXES = (".csv", ".tsv", ".txt")
_DETECT = ImportOptions()


def read_table(path: Path, options: ImportOptions = _DETECT, progress: Progress = SILENT) -> Table:
    path = Path(path)
    delimiter = options.delimiter or ("\t" if path.suffix == ".tsv" else ",")
    progress(0)
    try:
        cells = csv.read_csv(
            path,
            parse_options=csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            convert_options=csv.ConvertOptions(default_column_type=pa.string()),
        )
    except (OSError, pa.ArrowInvalid) as error:
        raise ReadError(f"Cannot read {path.name}: {error}") from error
    columns = tuple(Column(name, cells[name].combine_chunks()) for name in cells.column_names)
    options = replace(options, delimiter=delimiter, decimal_mark=".")
    return Table(path, columns, np.arange(len(cells)) + 2, options)
