"""`isoscope exact`: the chances that 1, 2, 3 or more random splits isolate one row."""

from argparse import ArgumentParser, Namespace

import numpy as np

from engine.analysis.settings import SEED
from engine.cli.arguments import add_import_options, import_options
from engine.cli.terminal import say
from engine.core.errors import SettingsError
from engine.core.features import Features, Role
from engine.core.paths import user_path
from engine.core.progress import Progress
from engine.core.wording import listed, show_number, show_value
from engine.exact import phrasing
from engine.exact.comparison import Comparer
from engine.forest.settings import HEIGHT_LIMIT, TREES
from engine.reading.files import read_table
from engine.studies import exact_inputs
from engine.studies.clean_data import clean_extreme
from engine.table.extract import column_roles, extract_features
from engine.table.table import Table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=user_path, metavar="FILE")
    parser.add_argument(
        "--row",
        type=int,
        required=True,
        metavar="N",
        help="its line in the file, as in an export's source_row: under a header, the first is 2",
    )
    group = parser.add_argument_group("what to isolate it in (default: all analysed columns)")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--column", metavar="COLUMN", help="this column alone")
    either.add_argument("--distance", action="store_true", help="the transformed method's distance")
    group.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a setting of the distance"
    )
    group.add_argument("--ignore", action="append", default=[], metavar="COLUMN")

    group = parser.add_argument_group("the forests that it is compared with")
    group.add_argument("--height-limit", type=int, metavar="N", help="default: ceil(log2(rows))")
    group.add_argument("--trees", type=int, metavar="N", help="default: 500 to 20,000")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_import_options(parser)


def run(arguments: Namespace, progress: Progress) -> None:
    for parameter in HEIGHT_LIMIT, TREES, SEED:
        if (value := getattr(arguments, parameter.name)) is not None:
            parameter.check(value)
    if arguments.set and not arguments.distance:
        raise SettingsError("--set changes the distance, so it needs --distance.")
    table = read_table(arguments.file, import_options(arguments), progress.part(0, 0.3, "Reading"))
    row = _find_row(table, arguments.row)
    features = _features(table, arguments, progress.part(0.3, 0.35, "Preparing"))
    if arguments.distance:
        parameters = dict(text.partition("=")[::2] for text in arguments.set)
        measuring = progress.part(0.35, 0.5, "Measuring")
        subject = exact_inputs.distance_input(features, parameters, arguments.seed, measuring)
        cells = [f"{subject.title} = {show_number(subject.matrix[row, 0])}"]
    else:
        subject = exact_inputs.table_input(features)
        cells = [
            f"{field.name} = {show_value(field, value)}"
            for field, value in zip(features.fields, features.values[row], strict=True)
        ]
    comparer = Comparer(subject.matrix, arguments.seed, arguments.trees)
    found = comparer.compare(row, arguments.height_limit, progress.part(0.5, 0.8, "Isolating"))
    clean = clean_extreme(subject, arguments.seed, progress.part(0.8, 1, "Simulating clean data"))

    say(f"{table.path.name}, line {arguments.row:,}: {listed(cells, 8)}")
    say(phrasing.sentence(found, clean, subject.is_near(row)))
    say(phrasing.provenance(found))
    _print_table(phrasing.splits_table(found))
    say(phrasing.limit_sentence(found))
    _print_table(phrasing.rows_left_table(found))
    for note in filter(None, [*table.notes, subject.note]):
        say(f"Note: {note}")


def _find_row(table: Table, line: int) -> int:
    rows = np.flatnonzero(table.source_rows == line)
    if not len(rows):
        first, last = table.source_rows[[0, -1]]
        raise SettingsError(
            f"No row starts on line {line:,}. --row takes a line of the file, as an export's "
            f"source_row does; the rows are on lines {first:,} to {last:,}."
        )
    return int(rows[0])


def _features(table: Table, arguments: Namespace, progress: Progress) -> Features:
    roles = column_roles(table, dict.fromkeys(arguments.ignore, Role.IGNORED))
    if (name := arguments.column) is not None:
        table.column(name)
        if not roles[name].is_analysed:
            raise SettingsError(
                f"{name!r} has the role {roles[name]}; only numbers, dates and categories split."
            )
        roles = {name: roles[name]}
    return extract_features(table, roles, progress)


def _print_table(lines: phrasing.Cells) -> None:
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    say()
    for label, *cells in lines:
        say("  ".join([label.ljust(first), *map(str.rjust, cells, widths)]).rstrip())
    say()
