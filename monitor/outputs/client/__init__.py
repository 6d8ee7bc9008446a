"""The client of `monitor.connect()`. It runs inside other people's programs, so it stays light."""
