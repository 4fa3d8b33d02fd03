"""Nearest neighbours, for the methods that measure distances between rows."""
