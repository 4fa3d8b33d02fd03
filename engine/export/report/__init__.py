"""One self-contained HTML page that shows others what was done and found."""

from engine.export.report.page import write_report

__all__ = ["write_report"]
