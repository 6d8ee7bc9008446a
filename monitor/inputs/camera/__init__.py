"""Turning pictures from a camera or a video into the face stream."""
