"""Each sensor's signal stages, quality rules and features. No I/O."""
