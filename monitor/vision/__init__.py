"""Cameras, video files and stimulus clips in; face scores out. All use of OpenCV and MediaPipe."""
