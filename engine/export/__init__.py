"""Writes rows, findings and reports."""
