"""Protocols that lead a participant through rests, clips and tasks."""
