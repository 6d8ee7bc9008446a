"""Causal building blocks that know no sensor: rings, filters, grids, windows and the live clock."""
