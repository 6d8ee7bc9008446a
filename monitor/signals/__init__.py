"""Signal stages. Each sees a sample once, uses the past only, and does no I/O."""
