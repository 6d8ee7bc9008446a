"""Window stages: they reduce the signal stages' tables to named features. No I/O."""
