"""The statistics of `analyze` and of the report."""
