"""The data folder, and every file that the monitor keeps or writes."""
