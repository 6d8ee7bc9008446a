"""Where samples come from: LSL, files, bridges and the camera."""
