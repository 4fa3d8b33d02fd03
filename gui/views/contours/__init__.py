"""The scores over two columns, as a contour map with the rows on it."""

from gui.views.contours.view import ContourMap

__all__ = ["ContourMap"]
