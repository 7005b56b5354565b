"""A dataset with its derived artifacts, and the rankings trained on it. No database is used."""
