"""`isoscope detect`: fit on a file, and export its unusual rows."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from engine.analysis.result import Result
from engine.analysis.run import analyse
from engine.analysis.settings import Settings
from engine.cli.arguments import add_import_options, add_output_options, import_options, threshold
from engine.cli.terminal import say
from engine.core.errors import ReadError, SettingsError, WriteError
from engine.core.features import Role
from engine.core.outputs import check_destination
from engine.core.parameters import resolve
from engine.core.paths import user_path
from engine.core.progress import Progress
from engine.core.wording import counted, listed
from engine.detectors import METHOD_NAMES, find_method
from engine.evaluation.measures import evaluate
from engine.export.rows import check_export, export_rows
from engine.norms.peers import suggest_group
from engine.reading.files import read_table
from engine.review import Review
from engine.table.repeats import find_repeats


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=user_path, metavar="FILE")
    add_output_options(parser)

    parser.add_argument(
        "--repeats",
        nargs="*",
        metavar="COLUMN",
        help="export the rows that repeat, whole or in these columns, in place of the flagged",
    )
    parser.add_argument(
        "--save", type=user_path, metavar="PROJECT", help="keep the model, for `score`"
    )
    parser.add_argument("--report", type=user_path, metavar="HTML", help="write a report as well")

    method = parser.add_argument_group("method")
    method.add_argument("--method", default="auto", metavar="NAME", help=", ".join(METHOD_NAMES))
    method.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="one of its settings"
    )
    method.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")

    columns = parser.add_argument_group("columns")
    columns.add_argument("--ignore", action="append", default=[], metavar="COLUMN")
    columns.add_argument("--group", metavar="COLUMN", help="judge rows against their own group")
    columns.add_argument("--label", metavar="COLUMN", help="known outliers, to measure against")
    columns.add_argument("--outlier-label", metavar="VALUE", help="the label that means outlier")
    columns.add_argument(
        "--role", action="append", default=[], metavar="COLUMN=ROLE", help=", ".join(Role)
    )
    add_import_options(parser)


def run(arguments: Namespace, progress: Progress) -> None:
    settings = _settings(arguments)
    if arguments.all_rows and arguments.repeats is not None:
        raise SettingsError("Choose either --all-rows or --repeats.")
    check_export(arguments.output)
    outputs = [path for path in (arguments.output, arguments.save, arguments.report) if path]
    for path in outputs:
        check_destination(path, [arguments.file])
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise SettingsError("The export, the project and the report each need their own name.")
    review = _earlier_review(arguments.save)
    table = read_table(arguments.file, import_options(arguments), progress.part(0, 0.4, "Reading"))
    result = analyse(table, settings, progress.part(0.4, 0.8))
    review = review.on(table)
    measures = _measures(result)
    rows = np.arange(len(table)) if arguments.all_rows else result.flagged_rows
    if arguments.repeats is not None:
        repeats = find_repeats(table, arguments.repeats, progress.part(0.8, 0.8, "Comparing rows"))
        rows = repeats.rows
        measures.append(f"Repeats: {repeats.summary}")
    exporting = progress.part(0.8, 1, "Exporting")
    export_rows(result, arguments.output, rows, exporting, review.export_columns())
    _print_summary(result)
    for line in measures:
        say(line)
    say(f"Wrote {counted(len(rows), 'row')} to {arguments.output}")
    if arguments.save or arguments.report:
        saving = progress.part(1, 1, "Saving")
        _save_and_report(result, review, arguments.save, arguments.report, saving)


def _earlier_review(project: Path | None) -> Review:
    """Saving over a project replaces its model, but the verdicts in it are somebody's work."""
    if not (project and project.exists() and project.stat().st_size):
        return Review()
    from engine.project.file import load_project

    try:
        return load_project(project).review
    except ReadError as error:
        raise WriteError(f"{error} To save under its name, delete it first.") from error


def _measures(result: Result) -> list[str]:
    try:
        evaluation = evaluate(result)
    except SettingsError as error:
        raise SettingsError(f"{error} Say which with --outlier-label.") from error
    return list(evaluation.lines()) if evaluation else []


def _save_and_report(
    result: Result, review: Review, project: Path | None, report: Path | None, progress: Progress
) -> None:
    from engine.project.file import Project, file_hash, save_project

    source_hash = file_hash(result.table.path, progress)
    if project:
        save_project(Project.of(result, source_hash, review), project, progress)
        kept = f", with its review of {counted(len(review), 'row')}" if len(review) else ""
        say(f"Saved the project as {project}{kept}")
    if report:
        from engine.export.report import write_report

        write_report(result, report, source_hash, review, progress)
        say(f"Saved the report as {report}")


def _settings(arguments: Namespace) -> Settings:
    parameters = dict(_pair(text, "--set") for text in arguments.set)
    checked = resolve(find_method(arguments.method).parameters, parameters)
    return Settings(
        method=arguments.method,
        parameters={name: checked[name] for name in parameters},
        seed=arguments.seed,
        roles=_roles(arguments),
        threshold=threshold(arguments),
        outlier_label=arguments.outlier_label,
    )


def _roles(arguments: Namespace) -> dict[str, Role]:
    by_word = {role.lower(): role for role in Role}
    asked = [_pair(text, "--role") for text in arguments.role]
    asked += [(name, Role.IGNORED) for name in arguments.ignore]
    asked += [(arguments.group, Role.GROUP), (arguments.label, Role.LABEL)]
    roles: dict[str, Role] = {}
    for name, word in asked:
        if word.lower() not in by_word:
            raise SettingsError(f"There is no role {word!r}. Choose from {', '.join(Role)}.")
        role = by_word[word.lower()]
        if name is not None and roles.setdefault(name, role) is not role:
            raise SettingsError(f"{name!r} cannot be both {roles[name]} and {role}.")
    return roles


def _pair(text: str, option: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise SettingsError(f"{option} takes NAME=VALUE; got {text!r}.")
    return name, value


def _print_summary(result: Result) -> None:
    say(f"{result.table.path.name}: {result.summary}.")
    say(f"Method: {find_method(result.settings.method).label}, cut at {result.cut.score:.6g}")
    for role in Role:
        if names := [name for name, its_role in result.roles.items() if its_role is role]:
            say(f"{role} columns: {listed(names, 12)}")
    for note in result.notes:
        say(f"Note: {note}")
    if result.features.group_field is None and (name := suggest_group(result.features)):
        say(
            f"Hint: {name} explains much of the numbers' spread. "
            f"To judge rows against their own {name}, name it with --group."
        )
