"""A copy of a table's files with the user's fixes made, and a log of each."""

from engine.export.cleaned.destinations import check_cleaned, cleaned_suffix
from engine.export.cleaned.files import write_cleaned

__all__ = ["check_cleaned", "cleaned_suffix", "write_cleaned"]
