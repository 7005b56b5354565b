"""Measure a ranking: against truth, or without it on held-out groups."""
