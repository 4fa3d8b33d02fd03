"""The window's memory over 50 files opened in a row, with every tab visited. Linux only."""

import os
import tempfile
import time
from itertools import cycle
from pathlib import Path

from gui.app import Application
from gui.views import VIEWS
from gui.window import MainWindow
from tests.benchmarks.tables import KINDS, write_table


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main(folder):
    os.environ["ISOSCOPE_HOME"] = str(folder)
    paths = [write_table(folder / f"{kind}.csv", kind, 100_000, 10) for kind in KINDS]
    application, window = Application(), MainWindow()
    window.show()

    def settle():
        quiet_since = time.perf_counter()
        while time.perf_counter() - quiet_since < 0.1:
            application.processEvents()
            time.sleep(0.002)
            if not window.document.jobs.is_idle:
                quiet_since = time.perf_counter()

    for count, path, tab in zip(range(1, 51), cycle(paths), cycle([*VIEWS, "overview"])):
        window.opener.open_path(path)
        settle()
        window.workspace.tabs.show_view(tab)
        settle()
        if count == 1 or count % 10 == 0:
            print(f"After {count} files of 100,000 x 10: {resident_megabytes():.0f} MB", flush=True)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
