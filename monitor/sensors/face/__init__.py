"""The face stream: speech, blinks and window features."""
