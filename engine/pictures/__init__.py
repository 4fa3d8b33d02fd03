"""Ways to lay a table flat: which columns to show, score slices, and maps of all columns."""
