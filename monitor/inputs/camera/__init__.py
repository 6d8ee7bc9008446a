"""Turning pictures from a camera or a video into the face stream."""

import os

# Both print their own complaints about a damaged file or a missing camera. We say it in words.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
