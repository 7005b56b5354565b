"""Compute a feature matrix from a dataset. This is the only step that reads the whole graph."""
