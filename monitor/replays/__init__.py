"""Running recorded visits through the engine, one or many."""
