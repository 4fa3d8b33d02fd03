"""What every picture is made of: a themed canvas, axes in the file's units, and linked rows."""
