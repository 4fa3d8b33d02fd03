"""Icons, styles and small samples."""
