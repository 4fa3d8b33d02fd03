"""The self-test's verdicts. Its whole run is part of building the application."""

import os
import sys

import pytest

from gui import self_test
from gui.dialogs.messages import tell


@pytest.fixture
def run(qapp, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)

    def run_steps(step):
        def steps(test):
            return [("welcome page", test._welcome), ("trial", lambda: step(test))]

        monkeypatch.setattr(self_test._SelfTest, "_steps", steps)
        status = self_test.run_self_test([str(tmp_path / "out")])
        return status, (tmp_path / "out" / "self-test.txt").read_text("utf-8")

    return run_steps


def test_it_saves_pictures_and_leaves_the_users_folder_alone(run, tmp_path):
    home = os.environ["ISOSCOPE_HOME"]
    assert run(lambda test: test._view("overview")) == (0, "Self-test passed.\n")
    assert (tmp_path / "out" / "overview.png").stat().st_size > 20_000
    assert not os.path.exists(home)  # noqa: PTH110


def test_an_error_in_a_job_fails_it(run, capsys):
    status, log = run(lambda test: test._document.jobs.start("x", lambda _: 1 / 0, print))
    assert status == 1
    assert "Traceback" in log
    assert "trial: ZeroDivisionError" in capsys.readouterr().err


def test_an_error_dialog_fails_it_even_with_no_standard_output(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    status, log = run(lambda test: tell(test._window, "That did not work.", "The disk is full."))
    assert status == 1
    assert "The disk is full." in log


def test_it_needs_one_folder(capsys):
    assert self_test.run_self_test([]) == 2
    assert "FOLDER" in capsys.readouterr().err
