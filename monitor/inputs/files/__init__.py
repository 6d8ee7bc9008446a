"""Recordings from files: one reader for each format."""
