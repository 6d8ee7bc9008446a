"""Where samples come from: LSL, files, bridges and the camera."""

import os

# OpenCV and FFmpeg print their own complaints about a damaged file or a missing camera; we say it
# in words. This runs before any of the packages below imports cv2.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
