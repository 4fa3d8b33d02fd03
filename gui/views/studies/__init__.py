"""The Studies tab: how much the forest's settings, and chance, matter on this table."""

from gui.views.studies.view import StudiesView

VIEW = StudiesView
