"""The shell around the engine: live runs and replays."""
