"""From raw gaze to fixations and saccades."""
