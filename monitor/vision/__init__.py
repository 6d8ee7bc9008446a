"""Cameras, video files and stimulus clips in; face scores out. All use of OpenCV and MediaPipe."""

import os

# Both print their own complaints about a damaged file or a missing camera. We say it in words.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
