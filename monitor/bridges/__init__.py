"""Devices that have no LSL app of their own."""
