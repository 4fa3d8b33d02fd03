"""One self-contained HTML page that shows others what was done and found."""

from engine.report.page import write_report

__all__ = ["write_report"]
