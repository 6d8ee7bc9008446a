"""Long tables of text, read a bounded piece at a time with array operations."""
