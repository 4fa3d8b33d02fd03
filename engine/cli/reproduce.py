"""`isoscope reproduce`: the published results, made again."""

from argparse import ArgumentParser, Namespace

from engine.cli.terminal import say
from engine.core.progress import Progress
from engine.published import CHOICES, reproduce
from engine.published.tables import SIGNIFICANCE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"{CHOICES}; default: all")
    parser.add_argument(
        "--seeds", type=int, default=30, metavar="N", help="forests per figure; default: 30"
    )


def run(arguments: Namespace, progress: Progress) -> None:
    failed = []
    for table in reproduce(arguments.tables, arguments.seeds, progress):
        for line in *table.markdown(), "":
            say(line)
        if not table.is_reproduced:
            failed.append(f"{table.name} (in part)" if table.compared else table.name)
    say("Each cell is theirs / ours. For a method, it holds mistakes (and order mistakes).")
    say("† marks a figure that differs: in any printed digit if it involves no chance, and")
    say(f"otherwise by a test at {SIGNIFICANCE:.0%} for its whole table.")
    if failed:
        say(f"Not reproduced: {'; '.join(failed)}.")
    if not arguments.tables:
        say("Not attempted: chapter 5, whose Elliptic data is not part of Isoscope.")
