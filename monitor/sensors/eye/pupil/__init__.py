"""Pupil size: cleaning, blinks, the response to light and the personal baseline."""
