"""From a cell's text to what it means: a number, a date, a level or a blank."""
