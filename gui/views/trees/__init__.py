"""The Trees tab: one isolation tree at a time, with the selected row's path through it."""

from gui.views.trees.view import TreeViewer

VIEW = TreeViewer
