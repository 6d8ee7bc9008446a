"""Checking a station before a visit."""
