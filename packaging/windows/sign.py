"""Signs each file named, with the command in ISOSCOPE_SIGN_COMMAND.

A certificate's key is in a token or with a signing service, and each has a tool of its own.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterable

VARIABLE = "ISOSCOPE_SIGN_COMMAND"


def sign(files: Iterable[object]) -> None:
    for file in files:
        name = f'"{file}"' if os.name == "nt" else shlex.quote(str(file))
        if status := subprocess.call(f"{os.environ[VARIABLE]} {name}", shell=True):
            # The command is left unsaid, because it may hold a password.
            sys.exit(f"{VARIABLE} gave {status} for {file}.")


if __name__ == "__main__":
    sign(sys.argv[1:])
