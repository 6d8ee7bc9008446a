"""One reader for each maker's format. `formats.py` says how each is recognised."""
