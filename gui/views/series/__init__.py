"""The evidence for an incident in time."""

from gui.views.series.view import SeriesView

__all__ = ["SeriesView"]
