"""Whether to believe a result: against known labels, and against other methods."""
