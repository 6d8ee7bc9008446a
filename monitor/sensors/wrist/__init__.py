"""Skin, heart, temperature and motion as one sensor, since each bears on the others' quality."""
