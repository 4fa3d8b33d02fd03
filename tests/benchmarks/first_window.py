"""Seconds from starting the Linux bundle until its window is on the screen.

python packaging/run.py --build
xvfb-run -a -s -noreset python -m tests.benchmarks.first_window    # needs xdotool
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.timing import ISOSCOPE

BUNDLE = Path(__file__).parents[2] / "dist" / "Isoscope" / "isoscope-window"


def seconds_to_window(command):
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        with subprocess.Popen(command, env={**os.environ, "ISOSCOPE_HOME": home}) as process:
            search = ["xdotool", "search", "--onlyvisible", "--pid", str(process.pid)]
            while subprocess.run(search, capture_output=True).returncode:
                if process.poll() is not None:
                    raise SystemExit("The application ended without a window.")
                time.sleep(0.01)
            seconds = time.perf_counter() - start
            process.terminate()
    return seconds


if __name__ == "__main__":
    for title, command in {"bundle": [BUNDLE], "source": ISOSCOPE}.items():
        runs = [seconds_to_window(command) for _ in range(7)]
        median, worst = statistics.median(runs), max(runs)
        print(f"First window, {title}: median {median:.2f} s, worst {worst:.2f} s")
