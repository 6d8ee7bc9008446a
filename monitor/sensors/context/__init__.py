"""What no sensor measures: the stimulus, the person's traits and the room."""
