"""Straps with the standard Bluetooth heart-rate service."""
