"""Times every method, view and format on one table, in the real window and by the command.

    python -m tests.benchmarks.survey KIND ROWS COLUMNS [WORD ...]
    python -m tests.benchmarks.survey FILE [WORD ...]

Words pick the steps whose names hold them. For the window it prints the seconds taken, the GUI
thread's longest stall, the longest that a cancel could have had to wait, and the peak memory so
far. Work that outlasts `PATIENCE` is cancelled, and marked with a +.
"""

import os
import resource
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from engine.core.features import Role
from engine.core.thresholds import Rule, Threshold
from engine.detectors import METHOD_NAMES
from engine.formulas.writing import spell_name
from engine.review import Verdict
from gui.app import Application
from gui.dialogs.form import FormDialog
from gui.state import recipe_edits
from gui.state.jobs import Jobs
from gui.views import VIEWS
from gui.window import MainWindow
from tests.benchmarks.tables import write_table
from tests.benchmarks.timing import ISOSCOPE, best_process

PATIENCE = float(os.environ.get("PATIENCE", "10"))


class Stopwatch:
    def __init__(self, window, words):
        self.window, self.words, self.working = window, words, set()
        self.deaf = 0.0
        run = Jobs._run

        def watched(jobs, job, work):
            stop_if_stale, last = job.stop_if_stale, [time.perf_counter()]

            def note_gap():
                now = time.perf_counter()
                self.deaf, last[0] = max(self.deaf, now - last[0]), now

            def watched_check():
                if not job.is_stale:
                    note_gap()
                stop_if_stale()

            job.stop_if_stale = watched_check
            self.working.add(job)
            run(jobs, job, work)
            note_gap()
            self.working.discard(job)

        Jobs._run = watched

    def measure(self, name, act):
        if name != "open" and self.words and not any(word in name for word in self.words):
            return
        jobs, loop, beats, self.deaf = self.window.document.jobs, QEventLoop(), [], 0.0
        start = busy_until = time.perf_counter()

        def beat():
            nonlocal busy_until
            beats.append(now := time.perf_counter())
            if not jobs.is_idle or self.working or len(beats) < 3:
                busy_until = now
            if now - start > PATIENCE and name != "open":
                jobs.cancel_shown()
            if now - busy_until > 0.3:
                loop.quit()

        timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(beat)
        timer.start()
        QTimer.singleShot(0, act)
        loop.exec()
        timer.stop()
        stall = max(later - earlier for earlier, later in zip([start, *beats], beats, strict=False))
        seconds, peak = busy_until - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(
            f"{name:24}{seconds:7.2f}{'+' if seconds > PATIENCE and name != 'open' else ' '}s"
            f"  stall {stall * 1e3:4.0f} ms  cancel {self.deaf * 1e3:5.0f} ms  {peak:5.0f} MB",
            self.window.document.problem,
            flush=True,
        )


def survey_window(path, words):
    window = MainWindow()
    window.resize(1280, 720)
    window.show()
    document, measure = window.document, Stopwatch(window, words).measure
    measure("welcome", lambda: None)
    measure("open", partial(window.opener.open_path, path))
    workspace, exporter = window.workspace, window.exporter
    for name in [*VIEWS][1:]:
        measure(f"view {name}", partial(workspace.tabs.show_view, name))
        measure(f"view {name}, its work", lambda n=name: workspace.tabs.show_view(n).demonstrate())
        measure(f"view {name}, select", partial(document.select, [len(name)]))
    workspace.tabs.show_view("overview")
    rows = workspace.rows
    for command in "confirm", "dismiss", "dismiss":
        measure(f"verdict {command}", window.commands[command].trigger)
    measure("threshold", partial(document.set_threshold, Threshold(Rule.SHARE, 0.02)))
    measure("table sort", partial(rows.view.horizontalHeader().sectionClicked.emit, 6))
    measure("table search", partial(rows.search.setText, "12"))
    measure("table scroll", rows.view.scrollToBottom)
    measure("table select all", rows.view.selectAll)
    measure(
        "verdict", lambda: document.mark(document.result.flagged_rows[:5_000], Verdict.CONFIRMED)
    )
    measure("theme", partial(window.set_theme, "dark"))
    for suffix in "csv", "xlsx", "parquet":
        out = path.with_name(f"out.{suffix}")
        measure(
            f"export {suffix}", partial(exporter.export, out, lambda result: result.flagged_rows)
        )
    out = path.with_name("all.csv")
    measure("export all", partial(exporter.export, out, lambda result: result.ranking.order))
    measure("report", partial(exporter.write_report, path.with_name("report.html")))
    measure("save", partial(window.saver.save_to, path.with_name("saved.isoscope")))
    survey_steps(window, measure, path.with_name("clean.csv"))
    for name in METHOD_NAMES[1:]:
        measure(f"method {name}", partial(document.set_method, name))
    document.jobs.close()


def survey_steps(window, measure, cleaned):
    document, commands = window.document, window.commands
    name = next(name for name, role in document.roles.items() if role is Role.NUMBER)
    column = spell_name(name)
    middle = f"{np.nanmedian(document.table.column(name).numbers()):f}"

    def open_dialog(command):
        commands[command].trigger()
        QTimer.singleShot(150, window.findChildren(FormDialog)[-1].reject)

    for command in "filter", "derive", "missing", "fix_cell":
        measure(f"step dialog {command}", partial(open_dialog, command))
    for title, edit, *arguments in (
        ("filter", recipe_edits.set_filter, name, f"{column} >= {middle}"),
        ("subset", recipe_edits.analyse_filtered),
        ("column", recipe_edits.set_column, "twice", f"2 * {column}"),
        ("rule", recipe_edits.set_rule, "", f"{column} > {middle}"),
        ("missing", recipe_edits.set_missing, "0", [name]),
        ("fix", lambda document: recipe_edits.cell_setter(document)(name, "1")),
        ("drop", recipe_edits.drop_selected),
        ("analyse cleaned", recipe_edits.analyse_cleaned),
    ):
        measure(f"step {title}", partial(edit, document, *arguments))
    measure("step export cleaned", partial(window.exporter.write_cleaned, cleaned))


def survey_command(path, words):
    for name in METHOD_NAMES:
        if any(word in f"command {name}" for word in words or [""]):
            command = [*ISOSCOPE, "detect", path, "-o", path.with_name("out.csv"), "--method", name]
            seconds, megabytes = best_process(command, repeats=1)
            print(f"{'command ' + name:24}{seconds:7.2f} s{megabytes:39.0f} MB", flush=True)


if __name__ == "__main__":
    kind, *chosen = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ISOSCOPE_HOME"] = scratch
        if Path(kind).is_file():
            table = Path(shutil.copy(kind, scratch))
        else:
            row_count, column_count, *chosen = chosen
            table = write_table(Path(scratch, "table.csv"), kind, int(row_count), int(column_count))
        application = Application()
        survey_window(table, chosen)
        survey_command(table, chosen)
