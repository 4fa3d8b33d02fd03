"""From a file to features: reading, cell parsing and column roles."""
