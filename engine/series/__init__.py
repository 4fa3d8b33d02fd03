"""The mathematics of numbers in time. docs/series.md describes it."""
