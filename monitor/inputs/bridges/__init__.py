"""Devices that have no LSL app: for each a pure decoder, and a loop that feeds a sink."""
