"""Repairing the clocks and stamps of other people's files."""
