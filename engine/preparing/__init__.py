"""The analyst's own knowledge of a table: blanks, fixes, added columns and subsets."""
