"""Starts the command when given one of its subcommands, and the window otherwise."""

import multiprocessing
import sys


def main() -> int:
    multiprocessing.freeze_support()
    from engine.cli import is_command, run_command

    arguments = sys.argv[1:]
    if is_command(arguments):
        return run_command(arguments)

    from gui.app import run_window

    return run_window(arguments)


if __name__ == "__main__":
    sys.exit(main())
