"""The parts of the Auto method that judge a row as a whole."""
