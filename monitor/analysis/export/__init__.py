"""Tidy tables with their dictionary, and BIDS."""
