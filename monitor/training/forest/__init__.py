"""Trees and linear models on one window's features."""
