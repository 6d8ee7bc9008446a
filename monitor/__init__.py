"""Stress, felt and perceived emotion from an eye tracker, a wristband and a webcam."""

__version__ = "0.1.0"
