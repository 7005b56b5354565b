"""Rankers: features and labels in, scores and attention out."""
