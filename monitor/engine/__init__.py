"""Samples in, messages out. Synchronous, with no I/O and no wall clock."""
