"""Skin conductance: cleaning, contact, responses and features."""
