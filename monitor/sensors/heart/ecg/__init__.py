"""Heartbeats from an ECG: its clock, candidate waves, the choice among them, and its quality."""
