"""Deciding which stream fills which role, and converting its channels."""
