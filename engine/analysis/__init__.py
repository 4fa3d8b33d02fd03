"""The one path from a table and settings to a result."""
