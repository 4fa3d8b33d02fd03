"""What a check is, what it reports, and how that becomes findings and reasons."""
