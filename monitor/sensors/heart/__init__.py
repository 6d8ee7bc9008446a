"""Beats and heart rate, from whichever source measures them best."""
