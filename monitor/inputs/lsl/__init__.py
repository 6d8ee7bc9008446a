"""Finding and reading live LSL streams."""
