"""`isoscope reproduce`: the published results, made again."""

from argparse import ArgumentParser, Namespace

from engine.cli.terminal import say
from engine.core.progress import Progress
from engine.published import EXPERIMENTS, reproduce


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"{', '.join(EXPERIMENTS)}; default: all"
    )
    parser.add_argument("--seeds", type=int, default=30, metavar="N", help="default: 30")


def run(arguments: Namespace, progress: Progress) -> None:
    for table in reproduce(arguments.tables, arguments.seeds, progress):
        for line in *table.markdown(), "":
            say(line)
    say(f"Each cell is theirs / ours, the mean over {arguments.seeds} seeds.")
    say("Figures are mistakes, with order mistakes in brackets, unless the title says otherwise.")
    say("† marks a published figure outside what our seeds would explain.")
