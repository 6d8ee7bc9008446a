"""Skin temperature."""
