"""The status bar: what is running, how far it is, and Cancel."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from gui.state.jobs import Jobs
from gui.widgets.controls import button, frame, label, row

_POLL_MILLISECONDS = 80  # Work that ends sooner never flashes a bar.
_MESSAGE_MILLISECONDS = 10_000


class StatusBar(QStatusBar):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs = jobs
        self.step = label()
        self.bar = QProgressBar(textVisible=False, maximum=100)
        self.bar.setFixedWidth(200)
        self.cancel_button = button("Cancel", jobs.cancel_shown, "link")
        self._progress = frame(row(self.step, self.bar, self.cancel_button, spacing=10))
        self.addPermanentWidget(self._progress)
        self.setContentsMargins(4, 0, 8, 0)
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self._progress.hide()
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._show_progress)
        jobs.changed.connect(self._on_jobs_changed)

    def announce(self, text: str) -> None:
        self.showMessage(text, _MESSAGE_MILLISECONDS)

    def _on_jobs_changed(self) -> None:
        if self._jobs.shown is None:
            self._timer.stop()
            self._progress.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _show_progress(self) -> None:
        if job := self._jobs.shown:
            self.step.setText(f"{job.step or job.title}… {job.share_done:.0%}")
            self.bar.setValue(round(100 * job.share_done))
            self._progress.show()
