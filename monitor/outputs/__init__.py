"""Where messages go. No output may delay the engine or the recorder."""
