"""What the window and the report show of a result, worked out without Qt."""
