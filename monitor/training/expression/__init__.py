"""The facial expression network."""
