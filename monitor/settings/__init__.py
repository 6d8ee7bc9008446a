"""The study file. Every setting is optional; an unknown one is an error."""
