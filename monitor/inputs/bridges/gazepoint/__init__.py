"""Gazepoint trackers, through the Open Gaze API."""
