"""Arrays, errors, progress, threads and wording: what every other part builds on."""
