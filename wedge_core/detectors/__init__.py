"""Detectors that need no labels, and their combined results."""
