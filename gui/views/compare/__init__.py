"""The Compare tab: several methods on the same rows."""

from gui.views.compare.view import CompareView

VIEW = CompareView
