"""Find the columns that give the labels away, and keep them out of the model."""
