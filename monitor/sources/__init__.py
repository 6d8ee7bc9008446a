"""Where samples come from: LSL, bridges' pipes and other programs' files."""
