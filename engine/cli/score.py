"""`isoscope score`: judge a new file against a saved project."""

from argparse import ArgumentParser, Namespace

from engine.cli.arguments import add_import_options, add_output_options, import_options, threshold
from engine.cli.terminal import say
from engine.core.paths import user_path
from engine.core.progress import Progress
from engine.core.wording import counted
from engine.detectors import find_method
from engine.export.rows import check_export
from engine.project.file import load_project
from engine.streaming import score_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", type=user_path, metavar="PROJECT")
    parser.add_argument("file", type=user_path, metavar="FILE")
    add_output_options(parser)
    add_import_options(parser)


def run(arguments: Namespace, progress: Progress) -> None:
    asked, options = threshold(arguments), import_options(arguments)
    check_export(arguments.output, [arguments.file, arguments.project])
    project = load_project(arguments.project)
    protected = [arguments.project, *project.source_places(arguments.project)]
    check_export(arguments.output, protected)
    scored = score_file(project, arguments.file, asked, options, progress.part(0, 0.6, "Scoring"))
    count = scored.export(
        arguments.output, arguments.all_rows, protected, progress.part(0.6, 1, "Exporting")
    )
    method = find_method(project.model.settings.method)
    say(f"{arguments.file.name}: {scored.summary}.")
    fitted_on = project.model.source_name
    say(f"Method: {method.label}, fitted on {fitted_on}, cut at {scored.cut.score:.6g}")
    for note in scored.notes:
        say(f"Note: {note}")
    say(f"Wrote {counted(count, 'row')} to {arguments.output}")
