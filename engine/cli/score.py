"""`isoscope score`: judge a new file against a saved project."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from engine.analysis.batches import analyse_in_batches
from engine.cli.arguments import (
    add_import_options,
    add_output_options,
    import_options,
    with_choices,
)
from engine.cli.outputs import check_outputs, print_findings, write_exports
from engine.cli.terminal import say
from engine.core.errors import ReadError
from engine.core.outputs import Input
from engine.core.paths import user_path
from engine.core.progress import Progress
from engine.detectors import find_method
from engine.project.file import load_project
from engine.review.review import BatchFinder
from engine.review.shortlist import Shortlist


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", type=user_path, metavar="PROJECT")
    parser.add_argument("file", type=user_path, metavar="FILE")
    add_output_options(parser)
    add_import_options(parser)


def run(arguments: Namespace, progress: Progress) -> None:
    inputs = [Input(arguments.file), Input(arguments.project)]
    check_outputs(arguments, inputs)
    project = load_project(arguments.project)
    if (model := project.model) is None:
        raise ReadError(f"{project.problem} Open the project in the window to fit it again.")
    inputs += project.work.inputs
    check_outputs(arguments, inputs)
    settings, finder = (
        replace(with_choices(project.work.settings, arguments), conclusion=""),  # Of another file.
        BatchFinder(project.work.review),
    )
    scoring = progress.part(0, 0.6, "Scoring")
    result = analyse_in_batches(
        arguments.file, import_options(arguments), settings, model, scoring, finder.visit
    )
    shortlist = Shortlist(result.ranking, result.cut, finder.review())
    lines = write_exports(result, shortlist, arguments, inputs, progress.part(0.6, 1, "Exporting"))
    say(f"{arguments.file.name}: {shortlist.summary}.")
    method = find_method(model.settings.method)
    say(f"Method: {method.label}, fitted on {model.source_name}, cut at {result.cut.score:.6g}")
    for note in result.notes:
        say(f"Note: {note}")
    print_findings(result)
    for line in lines:
        say(line)
