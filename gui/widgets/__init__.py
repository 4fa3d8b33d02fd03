"""Building blocks for panels and views."""
