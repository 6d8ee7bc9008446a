"""The eye tracker: gaze, pupil, and where on the stimulus the person looked."""
