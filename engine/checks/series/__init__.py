"""Incidents in a table that is a series in time, or several."""

from engine.checks.series.check import Series

CHECK = Series
