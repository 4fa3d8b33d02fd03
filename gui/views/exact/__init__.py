"""The Exact tab."""

from gui.views.exact.view import ExactView

VIEW = ExactView
