"""`isoscope detect`: fit on a file, and export its unusual rows."""

from argparse import ArgumentParser, Namespace

from engine.analysis.result import Result
from engine.analysis.run import analyse
from engine.analysis.settings import Settings
from engine.cli.arguments import add_output_options, name_and_value, with_choices
from engine.cli.inputs import add_input_options, check_names, parts_from, recipe_from, rename_hints
from engine.cli.outputs import (
    check_outputs,
    print_findings,
    write_cleaned_file,
    write_exports,
)
from engine.cli.terminal import say
from engine.core.errors import SettingsError
from engine.core.features import Role
from engine.core.outputs import Input
from engine.core.parameters import resolve
from engine.core.paths import user_path
from engine.core.progress import Progress
from engine.core.wording import counted, listed
from engine.detectors import METHOD_NAMES, find_method
from engine.evaluation.measures import evaluate
from engine.findings.twins import find_repeats
from engine.norms.group_advice import suggest_group
from engine.preparing.prepare import prepare, review_in
from engine.preparing.recipe import Recipe
from engine.reading.several import read_parts
from engine.review import Review
from engine.review.shortlist import Shortlist
from engine.review.spreadsheet import with_verdicts


def add_arguments(parser: ArgumentParser) -> None:
    add_input_options(parser)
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
    columns.add_argument(
        "--verdicts", metavar="COLUMN", help="confirmed, dismissed or blank; adds outlier_next"
    )
    columns.add_argument("--outlier-label", metavar="VALUE", help="the label that means outlier")
    columns.add_argument(
        "--role", action="append", default=[], metavar="COLUMN=ROLE", help=", ".join(Role)
    )


def run(arguments: Namespace, progress: Progress) -> None:
    settings = _settings(arguments)
    if arguments.all_rows and arguments.repeats is not None:
        raise SettingsError("Choose either --all-rows or --repeats.")
    parts, recipe = parts_from(arguments), recipe_from(arguments, Recipe())
    inputs = [Input(part.path) for part in parts]
    check_outputs(arguments, inputs)
    review = Review()
    if arguments.save:
        from engine.project.file import work_to_keep

        # Saving over a project replaces its model, but the verdicts in it are somebody's work.
        if earlier := work_to_keep(arguments.save):
            review, inputs = earlier.review, [*inputs, *earlier.inputs]
            check_outputs(arguments, inputs)
    is_kept = bool(arguments.save or arguments.report)
    whole = read_parts(parts, progress.part(0, 0.4, "Reading"), is_hashed=is_kept)
    check_names(arguments, whole)
    table, review = prepare(whole, recipe, settings.roles), review.on(whole.as_read)
    for name in filter(
        None, [*settings.match_on, settings.amount, settings.time, *(settings.series_by or ())]
    ):
        table.column(name)
    result = analyse(table, settings, progress.part(0.4, 0.8))
    reviewed = review_in(table, with_verdicts(review, result, arguments.verdicts))
    shortlist = Shortlist(result.ranking, result.cut, reviewed)
    lines, rows = [*rename_hints(whole), *_measures(result)], None
    if arguments.repeats is not None:
        repeats = find_repeats(table, settings.match_on, progress.part(0.8, 0.8, "Comparing rows"))
        rows = repeats.rows
        lines.append(f"Repeats: {repeats.summary}")
    exporting = progress.part(0.8, 1, "Exporting")
    lines += write_exports(result, shortlist, recipe, arguments, inputs, exporting, rows)
    lines += write_cleaned_file(whole, recipe, settings.roles, arguments, inputs, progress)
    _print_summary(result, shortlist)
    for line in lines:
        say(line)
    if is_kept:
        saving = progress.part(1, 1, "Saving")
        _save_and_report(result, reviewed, review, recipe, arguments, inputs, saving)


def _measures(result: Result) -> list[str]:
    try:
        evaluation = evaluate(result)
    except SettingsError as error:
        raise SettingsError(f"{error} Say which with --outlier-label.") from error
    return list(evaluation.lines()) if evaluation else []


def _save_and_report(
    result: Result,
    review: Review,
    base: Review,
    recipe: Recipe,
    arguments: Namespace,
    inputs: list[Input],
    progress: Progress,
) -> None:
    from engine.project.file import Project, save_project

    if arguments.save:
        project = Project.of(result, review, recipe=recipe)
        count = len(save_project(project, arguments.save, progress, base).review)
        kept = f", with its review of {counted(count, 'row')}" * bool(count)
        say(f"Saved the project as {arguments.save}{kept}")
        if project.caution:
            say(f"Note: {project.caution}")
    if arguments.report:
        from engine.export.report import write_report

        write_report(result, arguments.report, review, progress, inputs)
        say(f"Saved the report as {arguments.report}")


def _settings(arguments: Namespace) -> Settings:
    parameters = dict(name_and_value(text, "--set") for text in arguments.set)
    checked = resolve(find_method(arguments.method).parameters, parameters)
    settings = Settings(
        method=arguments.method,
        parameters={name: checked[name] for name in parameters},
        seed=arguments.seed,
        roles=_roles(arguments),
        outlier_label=arguments.outlier_label,
        match_on=tuple(arguments.repeats or ()),
    )
    return with_choices(settings, arguments)


def _roles(arguments: Namespace) -> dict[str, Role]:
    asked = [name_and_value(text, "--role") for text in arguments.role]
    asked += [(name, Role.IGNORED) for name in [*arguments.ignore, arguments.verdicts]]
    asked += [(arguments.group, Role.GROUP), (arguments.label, Role.LABEL)]
    roles: dict[str, Role] = {}
    for name, word in asked:
        role = Role.named(word)
        if name is not None and roles.setdefault(name, role) is not role:
            raise SettingsError(f"{name!r} cannot be both {roles[name]} and {role}.")
    return roles


def _print_summary(result: Result, shortlist: Shortlist) -> None:
    say(f"{result.table.title}: {shortlist.summary}.")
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
    print_findings(result)
