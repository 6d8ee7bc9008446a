"""The study file: its sections, and reading it."""
