"""A few columns, each against each of the others."""

from gui.views.pairs.view import Pairs

VIEW = Pairs
