import threading

from engine.core.parallel import map_threads
from gui.state.jobs import Jobs


def test_a_cancel_reaches_steps_that_were_given_no_progress(qtbot):
    jobs, started, outcomes = Jobs(), threading.Event(), []

    def endless(_):
        started.set()
        while True:
            map_threads(abs, [1])

    jobs.start("key", lambda _: map_threads(endless, [1, 2], threads=2), outcomes.append)
    assert started.wait(10)
    jobs.close()
    assert jobs.is_idle and not outcomes


def test_a_replaced_job_delivers_nothing(qtbot):
    jobs, finished, outcomes = Jobs(), threading.Event(), []
    jobs.start("key", lambda _: finished.set() or "old", outcomes.append)
    assert finished.wait(10)
    jobs.start("key", lambda _: "new", outcomes.append)
    qtbot.waitUntil(lambda: jobs.is_idle)
    jobs.close()
    assert outcomes == ["new"]
